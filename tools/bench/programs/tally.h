/* The work of the host-task programs: each task only counts itself. */
#ifndef BENCH_TALLY_H
#define BENCH_TALLY_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TALLY_USAGE "TASKS WORKERS"

/* The counter for independent task i. Tasks that run at about the same time get different cache lines. */
void *tally_counter(long i);
void tally_add(void *counter);

/* For chained tasks. It is not atomic, so tasks that overlap lose counts. */
void tally_add_in_turn(void);

/* Times both workloads, and reports them with the number of tasks that ran. */
void tally_time(int argc, char **argv, workload *independent, workload *chained, void *state);

#ifdef __cplusplus
}
#endif
#endif
