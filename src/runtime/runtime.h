/* The runtime's threads carry out the plan's commands:
 *
 *   workers      run host tasks
 *   dispatchers  one for each device: put steps on its queues, and poll for their end
 *   helpers      do what would hold a dispatcher up: compiling, making resources, pinning, blocking copies
 *   releasers    call tasks' `release`
 *
 * One lock guards the plan and everything here that is not marked otherwise. It is never held across a call
 * into a driver or into the user's code. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "base/table.h"
#include "base/vec.h"
#include "device/device.h"
#include "plan/plan.h"
#include "runtime/pool.h"
#include "runtime/timeline.h"
#include "runtime/trace.h"
#include "runtime/usage.h"

#include <clsched/opencl.h>

/* The task that made a buffer or lane, as long as no task from outside it has named that. Zero otherwise. */
struct owner {
    uint64_t serial, root;
};

struct clsched_buffer {
    clsched *s;
    struct link link, away_link;
    struct buffer *buffer;
    size_t size;
    uint64_t version;
    struct owner owner;
    bool adopted;
    bool is_result; /* of a future, and so never written again */
    bool frozen;
    uint64_t frozen_after; /* the serial of the last task before that */
    atomic_int retains;    /* beyond the first */
};

struct clsched_lane {
    clsched *s;
    struct link link;
    struct lane lane;
    struct owner owner;
};

struct clsched_future {
    clsched *s;
    struct link link;
    struct job *job; /* until the future is settled */
    struct error *error;
    clsched_buffer *result;
};

struct job_arg {
    struct use *use;           /* of a buffer, scratch or resource */
    clsched_resource resource; /* with the job's own copy of the key */
};

/* A submitted task, in one allocation with its arguments. */
struct job {
    struct task task;
    clsched_kernel *kernel;
    clsched_function *function;
    void *user;
    void (*release)(void *user);
    int arg_count;
    clsched_arg *args; /* buffer handles in here may have been released */
    struct job_arg *extras;
    unsigned dimensions;
    size_t global[3], local[3];
    bool named, is_small;
    atomic_bool cancelled;
    clsched_future *future;
    uint64_t parent; /* the serial of the task that submitted it, or 0 */
};

struct clsched_call {
    clsched *s;
    struct job *job;
    int device;
    cl_command_queue queue;
    int round;
    bool releases; /* the job has ended, and this is its `release` */
    double waited; /* seconds, in which it held no worker */
    struct error *error;
};

/* An item of the helper pool. `run` is entered and left with the lock. */
struct errand {
    struct link link;
    void (*run)(clsched *s, struct errand *errand);
};

struct dispatcher;
struct routes;
struct staging;
struct storage;

struct clsched {
    pthread_mutex_t lock;
    atomic_uint turns; /* that the lock has been held; read without it */
    struct plan *plan;
    struct plan_output output;
    int unfinished;
    bool lost_task; /* for want of memory, so that no later one can be trusted */
    struct list waiters;
    struct list spare_jobs;
    int spare_count;
    _Atomic(struct job *) next_job; /* taken without the lock */
    struct pool workers, helpers, releasers;
    struct timeline *timeline; /* if profiling: row 0 is the host, and row d + 1 is device d */
    struct usage usage;
    size_t traced_memory[SPACE_DEVICE + MAX_DEVICES];
    enum health health[MOST_DEVICES];
    uint64_t versions;
    _Atomic uint64_t cancelled_root; /* by clsched_cancel; read without the lock */
    struct list buffers, lanes, futures;
    struct list away; /* adopted buffers that tasks have named since they were last brought home */
    int homing;       /* unfinished jobs that bring one home */
    struct table kernels;
    pthread_mutex_t attaching; /* guards `attached` */
    struct attached *attached;

    struct error *failure; /* the earliest in the program's order since the last wait */
    struct order failure_order;
    struct error *reported;    /* by the last wait */
    VEC(struct error *) shown; /* by clsched_error since the last wait */

    /* These do not change after clsched_open. */
    struct error *broken; /* why the handle could not start */
    clsched_options options;
    struct plan_config config;
    int device_count, context_count;
    struct device_facts facts[MOST_DEVICES];
    struct device devices[MOST_DEVICES];
    struct context *contexts;
    struct dispatcher *dispatchers;
    struct storage *storage;
    struct staging *staging;
    struct routes *routes;
    struct trace *trace;
    cl_context adopted;
};

static inline struct job *job_of(const struct step *step)
{
    return CONTAINER_OF(step, struct job, task.step);
}

static inline bool job_is_cancelled(const clsched *s, const struct job *job)
{
    return job->cancelled || job->task.order.root <= s->cancelled_root;
}

static inline int devices_with_own_memory(const clsched *s)
{
    int count = 0;
    for (int d = 0; d < s->device_count; d++)
        count += !s->config.devices[d].in_host;
    return count;
}

static inline struct error *cancellation(void)
{
    return error_new(CLSCHED_CANCELLED, "cancelled");
}

/* lock.c */
void runtime_lock(clsched *s);
void runtime_lock_promptly(clsched *s); /* for a dispatcher, whose device idles while it waits */
void runtime_unlock(clsched *s);
void runtime_sleep(clsched *s, pthread_cond_t *cond, double seconds);

/* pump.c */

/* Call after any event, with the lock. */
void runtime_pump(clsched *s);
void runtime_pump_submitted(clsched *s);

/* With the lock: records a failure that belongs to no task. Consumes it, and returns its status. */
int runtime_fail(clsched *s, struct error *error);

/* Likewise, taking the lock. */
int runtime_refuse(clsched *s, struct error *error);

/* Runs an item of the releaser pool. */
double release_run(clsched *s, struct link *link);

/* wait.c */
struct waiter {
    bool (*is_over)(const clsched *s, const struct waiter *waiter);
    const void *subject;
    size_t count;
    uint64_t last_root; /* if set, `count` follows the unfinished tasks up to this root */

    struct link link;
    pthread_cond_t wake;
    bool in_task, woken;
};

/* With the lock: waits until is_over, and says whether it is. A negative time-out means none. */
bool runtime_wait(clsched *s, struct waiter *waiter, double seconds);
void waiters_count(clsched *s, struct order order, int change);
void waiters_wake(clsched *s);

/* job.c: NULL when there is no memory. A task that is wrong gives a job with an error. */
struct job *job_new(clsched *s, const clsched_task *task);

/* Consumes `cause`, and names the job and its device in front of it. NULL stays NULL. */
struct error *job_blame(const clsched *s, const struct job *job, struct error *cause);

/* job_memory.c: only the first is called without the lock */
struct job *job_allocate(clsched *s, size_t size, bool *is_small);
void job_recycle(clsched *s, struct job *job);
void job_prepare_next(clsched *s);
void jobs_free_spares(clsched *s);

/* submit.c: with the lock, before a pump. Consumes the job, which may be NULL. False if it was lost. */
bool job_submit(clsched *s, struct job *job, clsched_lane *lane, clsched_future **future);
struct owner owner_now(const clsched *s);

/* future.c: with the lock */
clsched_future *future_new(clsched *s, struct error *error);
void future_settle(clsched_future *future, struct error *error);
void future_free(clsched_future *future);

/* buffer.c: with the lock */
void buffers_bring_home(clsched *s, uint64_t last_root);
void buffer_free(clsched_buffer *buffer);

/* call.c: the call that this thread is in, if it is of this handle */
clsched_call *call_now(const clsched *s);
bool call_may_block(const clsched *s); /* false in an enqueue function, a `make` or a `release` */
struct error *call_would_block(void);
clsched_call *call_swap(clsched_call *call);
int call_function(clsched_call *call, clsched_function *function, void *user);
struct error *call_outcome(clsched_call *call, int status);

/* attachment.c */
void attachments_free(clsched *s);

/* stats.c: with the lock */
void stats_note_memory(clsched *s);

/* helper.c: runs an errand of the helper pool */
double helper_run(clsched *s, struct link *link);

/* host_task.c: runs a step of the worker pool */
double host_task_run(clsched *s, struct link *link);

#endif
