/* The work of the latency programs: tiny steps on one word, whose final value shows their number and order.
 */
#ifndef BENCH_COUNTER_H
#define BENCH_COUNTER_H

#include "harness.h"

#include <stdint.h>

#define COUNTER_USAGE "KERNELS ROUNDS"
#define COUNTER_KERNEL "advance"
#define COUNTER_SOURCE "kernel void advance(global uint *counter) { *counter += 1; }"

static inline void counter_on_host(uint32_t *counter)
{
    *counter *= 3;
}

static inline void counter_time(int argc, char **argv, workload *chain, workload *rounds, void *state)
{
    report("chain", seconds_each(chain, state, argument(argc, argv, 1, COUNTER_USAGE), REPEATS));
    report("round", seconds_each(rounds, state, argument(argc, argv, 2, COUNTER_USAGE), REPEATS));
}

#endif
