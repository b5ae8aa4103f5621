/* The host's part of a stream of batches, the same for clsched and for the hand-written pipeline. */
#ifndef BENCH_BATCH_H
#define BENCH_BATCH_H

#include "load.h"

struct stream {
    size_t bytes; /* of a batch */
    int threads;
    struct load load;
    double host_seconds;
    float *results; /* one for each batch */
};

/* Writes the whole batch, as a decoder would. */
void batch_produce(const struct stream *stream, long index, void *batch);

/* Samples the batch from end to end, and computes until `host_seconds` have passed. A core could not read
 * all of it in the time of an upload. */
void batch_consume(const struct stream *stream, long index, const void *batch);

/* Ends the process unless the first `count` results are what the host computes, and then forgets them. */
void batch_check(const struct stream *stream, long count, const char *side);

#endif
