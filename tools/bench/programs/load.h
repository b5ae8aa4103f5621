/* A kernel of adjustable length. It iterates the logistic map on each float, so a missing or repeated launch
 * changes every result. It has no operation that a compiler may fuse, so the host gets the same bits. */
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include "raw.h"

struct load {
    size_t items;
    cl_uint rounds;
    double seconds; /* for each of many launches, back to back */
};

void load_open(struct raw *raw);

/* Finds the rounds that come nearest to `seconds`, and leaves them set on the raw kernel. */
struct load load_calibrate(struct raw *raw, size_t items, double seconds);

clsched_kernel *load_kernel(clsched *s);
void load_submit(clsched *s, clsched_kernel *kernel, const struct load *load, clsched_buffer *buffer);

/* A starting value, and what one launch makes of a value. */
float load_seed(long index);
float load_on_host(const struct load *load, float x);

#endif
