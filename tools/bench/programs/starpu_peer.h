/* What the StarPU programs share. The scripts choose the scheduler and the CPU workers, through STARPU_SCHED
 * and STARPU_NCPU. */
#ifndef BENCH_STARPU_PEER_H
#define BENCH_STARPU_PEER_H

#include "harness.h"

#include <starpu.h>
#include <string.h>

static inline void peer_check(int status, const char *what)
{
    if (status)
        die("%s failed: %s", what, strerror(-status));
}

static inline void peer_start(int opencl_devices)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncuda = 0;
    conf.nopencl = opencl_devices;
    peer_check(starpu_init(&conf), "starpu_init");
    report("workers", starpu_cpu_worker_get_count());
}

/* Fills the task directly, which is faster than starpu_task_insert. `data` and `user` may be NULL. */
static inline void peer_submit(struct starpu_codelet *codelet, starpu_data_handle_t data, void *user)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = data;
    task->cl_arg = user;
    peer_check(starpu_task_submit(task), "starpu_task_submit");
}

#endif
