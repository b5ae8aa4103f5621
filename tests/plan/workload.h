/* The folder job on the simulated machine: each item is read on a worker, computed on a device, and written.
 */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "plan/machine.h"

struct item {
    struct sim_task read, compute, write;
};

struct workload {
    int items;
    int ahead; /* items in flight, as a graph limits them; 0 means all */
    size_t bytes;
    double read, compute, write; /* seconds */
    void (*adjust)(struct machine *machine, struct item *item, int index);
};

/* Discrete devices that the plan takes for equally fast. */
struct machine machine_with_gpus(int count, int workers);

/* Runs a started machine until it is done. The caller frees the items. */
struct item *workload_run(struct machine *machine, const struct workload *workload);

#endif
