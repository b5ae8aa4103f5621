#include "ops/moments.h"

#include "base/util.h"

#include <math.h>

/* Independent sums in several lanes let the compiler use vectors without reordering any addition. */
enum { LANES = 16 };

/* In elements: few enough for exact sums, and for two passes in the cache. */
enum { SHORT_BLOCK = 16384, BLOCK = 2048 };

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

/* Runs the statements for each index `i`, whose `lane` is i % LANES. Whole rounds are a loop of their own,
 * which becomes vectors. */
#define EACH_IN_LANES(count, ...)                                                                            \
    for (size_t round = 0; round < (count) / LANES; round++)                                                 \
        for (size_t lane = 0, i = round * LANES; lane < LANES; lane++, i++)                                  \
            __VA_ARGS__                                                                                      \
    for (size_t lane = 0, i = (count) / LANES * LANES; i < (count); lane++, i++)                             \
    __VA_ARGS__

static ALWAYS_INLINE struct block_sums find_extremes_and_sum(enum dtype dtype, const void *elements,
                                                             size_t count)
{
    double first = dtype_element(dtype, elements, 0), least[LANES], most[LANES], sum[LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        least[lane] = most[lane] = first;
    EACH_IN_LANES(count, {
        double value = dtype_element(dtype, elements, i);
        least[lane] = MIN(least[lane], value);
        most[lane] = MAX(most[lane], value);
        sum[lane] += value;
    })
    struct block_sums sums = {first, first};
    for (size_t lane = 0; lane < LANES; lane++) {
        sums.least = MIN(least[lane], sums.least);
        sums.most = MAX(most[lane], sums.most);
        sums.sum += sum[lane];
    }
    for (size_t i = 0; isnan(sums.sum) && i < count; i++)
        if (isnan(dtype_element(dtype, elements, i)))
            sums.least = sums.most = NAN;
    return sums;
}

static ALWAYS_INLINE struct block_sums sum_in_lanes(enum dtype dtype, const void *elements, size_t count)
{
    struct block_sums sums = find_extremes_and_sum(dtype, elements, count);
    double centre = sums.centre = sums.sum / (double)count, deviations[LANES] = {0}, squares[LANES] = {0};
    EACH_IN_LANES(count, {
        double deviation = dtype_element(dtype, elements, i) - centre;
        deviations[lane] += deviation;
        squares[lane] += deviation * deviation;
    })
    for (size_t lane = 0; lane < LANES; lane++) {
        sums.deviations += deviations[lane];
        sums.squares += squares[lane];
    }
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
    for (size_t done = 0, size; done < count; done += size) {
        size = MIN(count - done, DTYPES[dtype].size <= 2 ? SHORT_BLOCK : BLOCK);
        struct block_sums sums = sum_block(dtype, (const char *)elements + done * DTYPES[dtype].size, size);
        moments_add_block(&total, &sums, size);
    }
    return total;
}
