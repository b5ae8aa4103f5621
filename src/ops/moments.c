#include "ops/moments.h"

#include "base/util.h"

#include <math.h>

/* Independent sums in several lanes let the compiler use vectors without reordering any addition. */
enum { BLOCK = 4096, LANES = 8 };

/* By the formula of Chan, Golub and LeVeque. */
void moments_merge(struct moments *total, const struct moments *more)
{
    if (total->count == 0) {
        *total = *more;
        return;
    }
    long double step = more->mean - total->mean;
    long double weight = (long double)more->count / (total->count + more->count);
    total->squares += more->squares + step * step * weight * total->count;
    total->mean += step * weight;
    total->sum += more->sum;
    total->count += more->count;
    if (more->least < total->least || isnan(more->least))
        total->least = more->least;
    if (more->most > total->most || isnan(more->most))
        total->most = more->most;
}

void moments_add_block(struct moments *total, const struct block_sums *sums, size_t count)
{
    long double shift = (long double)sums->deviations / count;
    moments_merge(total, &(struct moments){count, sums->least, sums->most, sums->sum, sums->centre + shift,
                                           sums->squares - shift * sums->deviations});
}

/* For integers of up to 16 bits, whose sums are exact in any order. */
static ALWAYS_INLINE struct block_sums sum_short_integers(enum dtype dtype, const void *elements,
                                                          size_t count)
{
    int32_t least = INT32_MAX, most = INT32_MIN, sum = 0;
    uint64_t squares = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t value = (int32_t)dtype_element(dtype, elements, i);
        least = MIN(value, least);
        most = MAX(value, most);
        sum += value;
        squares += (uint32_t)((uint32_t)value * (uint32_t)value);
    }
    int64_t deviations = sum - (int64_t)count * least;
    return (struct block_sums){
        least, most, sum, least, (double)deviations, (double)((int64_t)squares - least * (sum + deviations))};
}

struct lanes {
    double least[LANES], most[LANES], sum[LANES], deviations[LANES], squares[LANES];
};

static ALWAYS_INLINE void add_to_lane(struct lanes *lanes, size_t lane, double value, double centre)
{
    lanes->least[lane] = MIN(lanes->least[lane], value);
    lanes->most[lane] = MAX(lanes->most[lane], value);
    lanes->sum[lane] += value;
    lanes->deviations[lane] += value - centre;
    lanes->squares[lane] += (value - centre) * (value - centre);
}

static ALWAYS_INLINE struct block_sums sum_in_lanes(enum dtype dtype, const void *elements, size_t count)
{
    double centre = dtype_element(dtype, elements, 0);
    struct lanes lanes = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        lanes.least[lane] = lanes.most[lane] = centre;
    size_t whole = count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES)
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++)
            add_to_lane(&lanes, lane, dtype_element(dtype, elements, i + lane), centre);
    for (size_t i = whole; i < count; i++)
        add_to_lane(&lanes, 0, dtype_element(dtype, elements, i), centre);
    struct block_sums sums = {centre, centre, .centre = centre};
    for (size_t lane = 0; lane < LANES; lane++) {
        sums.least = MIN(lanes.least[lane], sums.least);
        sums.most = MAX(lanes.most[lane], sums.most);
        sums.sum += lanes.sum[lane];
        sums.deviations += lanes.deviations[lane];
        sums.squares += lanes.squares[lane];
    }
    for (size_t i = 0; isnan(sums.sum) && i < count; i++)
        if (isnan(dtype_element(dtype, elements, i)))
            sums.least = sums.most = NAN;
    return sums;
}

static VECTORISED struct block_sums sum_block(enum dtype dtype, const void *elements, size_t count)
{
#define SUM(name, type)                                                                                      \
    if (dtype == (name))                                                                                     \
        return sizeof(type) <= 2 ? sum_short_integers(name, elements, count)                                 \
                                 : sum_in_lanes(name, elements, count);
    DTYPE_EACH(SUM)
#undef SUM
    return (struct block_sums){0};
}

struct moments moments_of(enum dtype dtype, const void *elements, size_t count)
{
    struct moments total = {0};
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t size = MIN(count - done, BLOCK);
        struct block_sums sums = sum_block(dtype, (const char *)elements + done * DTYPES[dtype].size, size);
        moments_add_block(&total, &sums, size);
    }
    return total;
}
