/* The plan makes every decision of the scheduler: dependencies, versions, admission, placement, eviction.
 * Events go in and commands come out. It has no threads, no OpenCL and no clock, and its caller, the
 * executor, holds one lock around it. The runtime is one executor; the tests' simulated machine is another.
 *
 * After any event the executor retires the tasks in `ended`, calls plan_advance, repeats that until `ended`
 * is empty, and carries out `commands`. It destroys the blocks in `garbage` before it allocates another. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "plan/model.h"

enum { MAX_DEVICES = 64 };

struct plan_device {
    int context;    /* devices of one context can wait for each other's events */
    bool in_host;   /* works on host copies, within the host budget */
    bool reserve;   /* takes only the tasks that no other device may take */
    size_t budget;  /* unless in_host */
    size_t largest; /* the largest block that it can use */
    double speed;   /* a first guess, relative to the other devices */
    int index;      /* for messages, as is the name */
    const char *name;
};

/* What has become of a device. */
struct device_state {
    size_t budget;
    bool reserve;        /* until all the others are retired */
    bool retired;        /* it takes no more tasks */
    bool lost;           /* and what was in its memory is gone */
    struct error *cause; /* of its last change, or NULL; the plan's */
};

struct plan_config {
    int workers, device_count;
    size_t host_budget;
    struct plan_device devices[MAX_DEVICES];

    /* The last resort when tasks that wait for their children hold the memory that those need: moves a host
     * block to disk without changing its address. Called only while nothing runs. False if it cannot. */
    bool (*park)(void *executor, struct block *block);
    void *executor;
};

struct plan_output {
    struct list commands; /* of steps to carry out */
    struct list ended;    /* of tasks to retire */
    struct list garbage;  /* of blocks whose memory is to be destroyed before block_free */
};

struct space_totals {
    size_t used, peak;
    uint64_t admitted, waited; /* tasks, and those of them that had to wait for its memory */
    uint64_t received, sent;   /* bytes moved from and to other spaces */
};

/* The caller's own memory. */
struct home {
    int space;    /* SPACE_HOME, or a device's */
    void *memory; /* the executor's */
    bool aligned; /* so that devices which work in host memory can use it */
};

struct plan;

/* NULL when there is no memory. */
struct plan *plan_new(const struct plan_config *config, struct plan_output *output);

/* All tasks must be retired and all buffers released. The remaining blocks go to `garbage`. */
void plan_free(struct plan *plan);

void block_free(struct block *block);

/* A buffer of zeros, or with a `home`, one that starts there. NULL when there is no memory. */
struct buffer *plan_buffer_new(size_t size, const struct home *home);
void plan_buffer_release(struct plan *plan, struct buffer *buffer);

/* Whether the last writer that was submitted has ended. */
bool plan_buffer_is_written(const struct buffer *buffer);

/* Takes a task whose first group of fields is set and whose others are zero. `parent` is the running task
 * that submits it, or NULL. A task with an error, its own or because it can never fit, goes through the plan
 * without running. Returns false, having changed nothing, when there is no memory. */
bool plan_submit(struct plan *plan, struct task *task, struct task *parent);

/* Consumes `error`. Returns true if the task will end with it instead of running. */
bool plan_cancel(struct plan *plan, struct task *task, struct error *error);

/* Gives `error` to every task that is not yet admitted. */
void plan_cancel_waiting(struct plan *plan, struct error *error);

/* All of the step's commands are on its device's queue. Optional; it lets the following steps be enqueued
 * ahead. Those on other queues can follow only if there is a `fence`. */
void plan_queued(struct plan *plan, struct step *step, void *fence);

/* The step is over. Consumes `error`. `seconds` is how long it took, or 0 if that is unknown. */
void plan_ended(struct plan *plan, struct step *step, struct error *error, double seconds);

/* The device no longer works. Its steps must still be ended. */
void plan_lose_device(struct plan *plan, int device, const char *why);

/* One of these tasks, which have not been ended yet, was running when their device was lost. */
void plan_suspect(struct plan *plan, struct task *const *tasks, int count);

/* In place of plan_ended: the step failed because the device is lost, or else because it is out of memory.
 * `has_written` says that it may have changed its blocks. A task may be issued again later. */
void plan_faulted(struct plan *plan, struct step *step, int device, bool has_written);

/* A running host task starts or stops waiting for another task. */
void plan_block(struct plan *plan, bool blocked);

/* The executor has woken whatever waited for an ended task, and will now free it. */
void plan_retire(struct plan *plan, struct task *task);

void plan_advance(struct plan *plan);

/* The serial of the last task submitted. */
uint64_t plan_last_serial(const struct plan *plan);

/* Whether the executor has nothing left to report. */
bool plan_is_quiet(const struct plan *plan);

/* Whether the workers or all main devices are taken, or a task waits that could otherwise run. */
bool plan_is_saturated(const struct plan *plan);

struct space_totals plan_totals(const struct plan *plan, int space);
struct device_state plan_device_state(const struct plan *plan, int device);

/* How often a device was retired or its budget lowered. */
unsigned plan_device_changes(const struct plan *plan);

/* Whether `a` comes before `b` in the serial program. */
static inline bool order_before(struct order a, struct order b)
{
    if (a.root != b.root)
        return a.root < b.root;
    return a.depth != b.depth ? a.depth > b.depth : a.serial < b.serial;
}

#endif
