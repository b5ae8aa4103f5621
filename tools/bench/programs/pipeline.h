/* The stream of batches in plain OpenCL, pipelined by hand. */
#ifndef BENCH_PIPELINE_H
#define BENCH_PIPELINE_H

#include "batch.h"

/* Returns the seconds for each batch. */
double pipeline_time(struct raw *raw, const struct stream *stream, long count);

#endif
