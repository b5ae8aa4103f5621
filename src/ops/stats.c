/* Blocks that fit the cache are summed in two passes and merged in a fixed order, so the bits never depend
 * on timing, and a large mean does not swamp a small spread. */
#include "base/util.h"
#include "ops/tiles.h"

#include <math.h>

enum { MINIMUM, MAXIMUM, MEAN, STD, SUM, FIELDS };

static const char *const NAMES[FIELDS] = {"min", "max", "mean", "std", "sum"};

static const struct param PARAMS[] = {{NULL}};

/* Independent sums in several lanes let the compiler use vectors without reordering any addition. */
enum { BLOCK = 2048, LANES = 8 };

struct moments {
    size_t count;
    double least, most;
    long double sum, mean;
    long double squares; /* of the deviations from the mean */
};

/* `values` has room up to the next multiple of LANES. */
static void pad(double *values, size_t count, double value)
{
    for (size_t i = count; i % LANES; i++)
        values[i] = value;
}

static void find_extremes(double *values, size_t count, struct moments *block)
{
    pad(values, count, values[0]);
    double least[LANES], most[LANES];
    for (int lane = 0; lane < LANES; lane++)
        least[lane] = most[lane] = values[0];
    for (size_t i = 0; i < count; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            least[lane] = MIN(values[i + lane], least[lane]);
            most[lane] = MAX(values[i + lane], most[lane]);
        }
    }
    block->least = block->most = values[0];
    for (int lane = 0; lane < LANES; lane++) {
        block->least = MIN(least[lane], block->least);
        block->most = MAX(most[lane], block->most);
    }
}

/* Sums the deviations from `centre`, and their squares. */
static void sum_about(double centre, double *values, size_t count, long double *sum, long double *squares)
{
    pad(values, count, centre);
    double first[LANES] = {0}, second[LANES] = {0};
    for (size_t i = 0; i < count; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            double deviation = values[i + lane] - centre;
            first[lane] += deviation;
            second[lane] += deviation * deviation;
        }
    }
    *sum = *squares = 0;
    for (int lane = 0; lane < LANES; lane++) {
        *sum += first[lane];
        *squares += second[lane];
    }
}

static struct moments measure(double *values, size_t count)
{
    struct moments block = {.count = count};
    find_extremes(values, count, &block);
    sum_about(0, values, count, &block.sum, &block.squares);
    /* The second pass also finds what the first one's rounding left of the mean. */
    double centre = (double)(block.sum / count);
    long double rest;
    sum_about(centre, values, count, &rest, &block.squares);
    block.mean = centre + rest / count;
    block.squares -= rest * rest / count;
    for (size_t i = 0; isnan(block.sum) && i < count; i++)
        if (isnan(values[i]))
            block.least = block.most = NAN;
    return block;
}

/* By the formula of Chan, Golub and LeVeque. */
static void merge(struct moments *total, const struct moments *block)
{
    if (total->count == 0) {
        *total = *block;
        return;
    }
    long double step = block->mean - total->mean;
    long double weight = (long double)block->count / (total->count + block->count);
    total->squares += block->squares + step * step * weight * total->count;
    total->mean += step * weight;
    total->sum += block->sum;
    total->count += block->count;
    if (block->least < total->least || isnan(block->least))
        total->least = block->least;
    if (block->most > total->most || isnan(block->most))
        total->most = block->most;
}

/* Between tiles, the result holds the moments so far, with `squares` in the place of the deviation. */
static struct error *stats_tile(const struct tile *tile)
{
    double *record = tile->carry;
    struct moments total = {tile->before, record[MINIMUM], record[MAXIMUM],
                            record[SUM],  record[MEAN],    record[STD]};
    double values[BLOCK];
    for (size_t done = 0; done < tile->count; done += BLOCK) {
        size_t count = MIN(tile->count - done, BLOCK);
        dtype_to_doubles(tile->layout.dtype, tile->data, done, count, values);
        struct moments block = measure(values, count);
        merge(&total, &block);
    }
    record[MINIMUM] = total.least;
    record[MAXIMUM] = total.most;
    record[SUM] = (double)total.sum;
    record[MEAN] = (double)(isfinite(total.mean) ? total.mean : total.sum / total.count);
    record[STD] = (double)(tile->last ? sqrtl(fabsl(total.squares) / total.count) : total.squares);
    return NULL;
}

static struct error *stats_describe(struct op_call *call, struct layout *result)
{
    (void)call;
    /* Its axis has no name, so that `map` never takes the record for a row of five pixels. */
    *result = (struct layout){.dtype = DTYPE_FLOAT64, .rank = 1, .shape = {FIELDS}, .names = NAMES};
    return NULL;
}

static struct error *stats_submit(struct op_call *call)
{
    if (call->result->tile_count != 1)
        return error_new(CLSCHED_INVALID, "a record must be one tile");
    return op_consume_tiles(call, call->inputs[0],
                            &(struct tile_tasks){"stats", stats_tile, .carry = call->result->tiles[0]});
}

const struct op OP_STATS = {
    .name = "stats",
    .help = "Gives min, max, mean, std (of the population) and sum. A NaN makes them all NaN.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = 1,
    .describe = stats_describe,
    .submit = stats_submit,
};
