#include "ranks.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

/* Open MPI's; that of MPICH, Intel MPI and PMI-2; srun's. A batch script has SLURM_NTASKS, but is one
 * process. */
static const struct launcher {
    const char *index, *count;
} LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static int own_value(int value)
{
    return value;
}

static byte_list own_bytes(const void *bytes, size_t size)
{
    byte_list list = {0};
    bytes_append(&list, bytes, size);
    return list;
}

static void serve_no_one(clsched_graph *graph)
{
    (void)graph;
}

static void end_alone(void)
{
}

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static clsched_share launched_as(void)
{
    for (const struct launcher *launcher = LAUNCHERS; launcher < LAUNCHERS + COUNT_OF(LAUNCHERS); launcher++)
        if (number_in(launcher->count) > 0)
            return (clsched_share){number_in(launcher->index), number_in(launcher->count)};
    return (clsched_share){0, 1};
}

void ranks_print_version(void)
{
#ifdef HAVE_MPI
    ranks_print_mpi_version();
#else
    puts("ranks: one, as it is built without MPI");
#endif
}

struct error *ranks_start(struct ranks *ranks)
{
    *ranks = (struct ranks){launched_as(), own_value, own_bytes, .serve = serve_no_one, .end = end_alone};
    if (ranks->share.count == 1) {
        ranks->share.index = 0;
        return NULL;
    }
#ifdef HAVE_MPI
    host_undo_default_binding();
    struct error *error = ranks_join_by_mpi(ranks);
    /* A program that `exec` starts is no rank. */
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++)
        unsetenv(LAUNCHERS[i].count);
    return error;
#else
    return error_new(CLSCHED_INVALID,
                     "started as %d ranks, but built without MPI, so each would do all the work; install "
                     "libopenmpi-dev and build again, or use a job array with --shard",
                     ranks->share.count);
#endif
}
