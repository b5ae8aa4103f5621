/* The extremes, sum and spread of some elements. The bits depend only on how they are divided and merged. */
#ifndef OPS_MOMENTS_H
#define OPS_MOMENTS_H

#include "array/dtype.h"

/* Zeroed, they are those of no elements. A NaN makes all but the count NaN. */
struct moments {
    size_t count;
    double least, most;
    long double sum, mean;
    long double squares; /* of the deviations from the mean */
};

/* Of a few thousand elements, as in cl/stats.cl. Deviations are exact, or taken from a centre near the mean,
 * so that a large mean does not swamp a small spread. */
struct block_sums {
    double least, most, sum;
    double centre, deviations, squares;
};

struct moments moments_of(enum dtype dtype, const void *elements, size_t count);

void moments_add_block(struct moments *total, const struct block_sums *sums, size_t count);
void moments_merge(struct moments *total, const struct moments *more);

#endif
