/* The processes that a launcher such as mpirun or srun has started together. Without one, there is one rank.
 * All ranks call `most`, `gather`, `gather_on_host` and `end` in the same order. */
#ifndef RUN_RANKS_RANKS_H
#define RUN_RANKS_RANKS_H

#include "base/error.h"
#include "base/vec.h"

#include <clsched/graph.h>

struct ranks {
    clsched_share share;

    /* The largest of all ranks' values. */
    int (*most)(int value);

    /* On rank 0, the bytes of all in their order; nothing on the others. The caller frees them. */
    byte_list (*gather)(const void *bytes, size_t size);

    /* Likewise among the ranks of each host, which all get them, and learn their place. Sizes are the same.
     */
    byte_list (*gather_on_host)(const void *bytes, size_t size, clsched_share *place);

    /* Rank 0 answers the others' `ask` from this graph, until it is given NULL. */
    void (*serve)(clsched_graph *graph);
    bool (*ask)(const void *request, size_t size, clsched_answer *answer, void *user);

    void (*end)(void);
};

void ranks_print_version(void);

/* After an error the ranks are not joined, and `share` says only which of them should report it. */
struct error *ranks_start(struct ranks *ranks);

/* mpi.c, if MPI is built in. */
struct error *ranks_join_by_mpi(struct ranks *ranks);
void ranks_print_mpi_version(void);

/* host.c: gives this rank its share of the host's cores, memory and devices. */
struct host_share {
    int ranks, workers;
    clsched_share devices;
};
struct host_share host_divide(const struct ranks *ranks);
void host_share_apply(const struct host_share *share, clsched_options *options);

/* Unless told otherwise, Open MPI 4's mpirun confines each rank to one core or socket, which suits a program
 * without threads. Call it before any thread starts. */
void host_undo_default_binding(void);

#endif
