/* The plan's own state, and what its files call of each other. */
#ifndef PLAN_INTERNAL_H
#define PLAN_INTERNAL_H

#include "base/table.h"
#include "base/vec.h"
#include "plan/plan.h"

struct buffer {
    size_t size;
    int references; /* the executor's handle, and each version */
    struct version *current;
    int versions;          /* that have memory of their own */
    struct task *stalled;  /* the next writer, while it waits for the tasks before it */
    unsigned joined, left; /* uses so far, and those of them whose tasks have ended */
    struct block *home;
    bool aligned;
};

/* Every write makes a version, so the only true dependency is on the writer of what a task reads. */
struct version {
    struct buffer *buffer;
    int references;      /* the buffer while it is current, and each use */
    struct task *writer; /* until that has ended */
    struct order written;
    unsigned uses_before; /* of the buffer, when its writer was submitted */
    struct error *poison;
    struct list readers;    /* uses that wait for admission, oldest first */
    struct use *overwriter; /* the next writer's use, while that waits for admission */
    struct block *copies;
    bool zeros, counted, unread;
    bool kept;               /* for admitted readers that may be retried */
    struct backlog *backlog; /* the one that it is in */
    struct link backlog_link;
    uint64_t mark;
};

struct space {
    size_t budget, used, idle_bytes, most_used;
    struct list held, resting; /* the blocks in use; those at rest, least recently used first */
    struct list idle;          /* the pool, newest first */
    int idle_count;
    struct space_totals totals;
};

struct device_load {
    int tasks;           /* admitted and not ended */
    double seconds;      /* their expected run time */
    double rate;         /* bytes a second, to or from the host */
    struct list tools;   /* its resources, and the scratch blocks in use, least recently used first */
    unsigned changed_at; /* the plan's `changes` after its last one */
};

/* Code that was running when a device failed. */
struct suspect {
    uint64_t code;
    int strikes, device;
};

/* Ready tasks, oldest first, that were last held up for the same reason. */
struct ready_queue {
    struct heap_node *root, *newest;
    int count;
    uint64_t stalled_round;
};

/* Tasks go from queue to queue only down this list, so that none is looked at again and again. */
enum {
    READY_NEW,
    READY_FOR_WORKER,
    READY_EARLY,   /* a host task whose inputs are still on a device */
    READY_FOR_SLOT /* + device; then four for read-ahead; then one for the memory of each space */
};

/* Of data this large, as few copies as will do are kept on the way. */
enum { LARGE_DATA = 32 * MIB };

enum consumer { FOR_WORKERS, FOR_DEVICES };

/* New results whose first reader waits. */
struct backlog {
    struct list versions;
    size_t bytes;
};

struct plan {
    struct plan_config config;
    struct plan_output *output;
    int main_devices; /* those not in reserve */

    uint64_t serial, round, mark;
    struct list waiting; /* tasks that are not admitted, oldest first */
    size_t waiting_bytes;
    int ready_count, queue_count;
    struct ready_queue *queues;

    int active;     /* steps that the executor is working on, and tasks that it has not retired */
    int host_load;  /* admitted host tasks that run, or could at once */
    int host_early; /* admitted host tasks that wait for a device or their lane */
    int host_fetching;
    int behind_in_lanes; /* tasks that have one before them */
    int blocked;
    struct list ending;

    struct backlog backlogs[2]; /* by consumer */
    int reach;                  /* how many inputs may be on their way to the devices */

    struct space spaces[SPACE_DEVICE + MAX_DEVICES];
    struct device_load loads[MAX_DEVICES];
    struct list spare_versions; /* since they end on another core, where malloc is slow to get them back */
    int spare_count;
    struct table estimates;
    struct error *eviction_error;

    struct device_state states[MAX_DEVICES];
    unsigned changes;
    int last_changed; /* the device that was last lost, or if none was, that last changed */
    VEC(struct suspect) suspects;
};

static inline bool use_reads(const struct use *use)
{
    return use->mode == USE_IN || use->mode == USE_INOUT || use->mode == USE_PEEK;
}

static inline bool use_writes(const struct use *use)
{
    return use->mode == USE_OUT || use->mode == USE_INOUT;
}

static inline int device_space(const struct plan *plan, int device)
{
    return device == NO_DEVICE || plan->config.devices[device].in_host ? SPACE_HOST : SPACE_DEVICE + device;
}

static inline bool task_may_use(const struct task *task, int device)
{
    return task->devices >> device & 1;
}

static inline bool block_is_lost(const struct plan *plan, const struct block *block)
{
    return block->space >= SPACE_DEVICE && plan->states[block->space - SPACE_DEVICE].lost;
}

static inline void task_await_writer(struct task *task, const struct task *writer)
{
    task->unended_inputs += writer != NULL;
    task->unready += writer && !writer->step.was_queued;
}

static inline struct task *oldest_waiting(const struct plan *plan)
{
    return LIST_ITEM(plan->waiting.first, struct task, link);
}

/* The oldest waiting task has every right, so that it can always run. If it is not ready and nothing runs,
 * then a task is waiting for a younger one, and whichever is ready takes its place. */
static inline bool task_comes_first(const struct plan *plan, const struct task *task)
{
    return task == oldest_waiting(plan) || (!plan->active && plan->blocked && !oldest_waiting(plan)->queue);
}

static inline struct task *next_reader(const struct version *version)
{
    return version->readers.first ? CONTAINER_OF(version->readers.first, struct use, link)->task : NULL;
}

/* The buffer's home, if a task that runs in `space` can work in it. */
static inline struct block *usable_home(const struct task *task, const struct buffer *buffer, int space)
{
    struct block *home = buffer->home;
    if (home && home->space == SPACE_HOME && space == SPACE_HOST)
        return task->runner != RUN_ON_DEVICE || buffer->aligned ? home : NULL;
    return home && home->space == space ? home : NULL;
}

/* ready.c */
void ready_insert(struct plan *plan, struct ready_queue *queue, struct task *task);
void ready_remove(struct plan *plan, struct task *task);
void ready_start_over(struct plan *plan, struct task *task);
struct task *ready_first(const struct ready_queue *queue);

/* tasks.c */
void waiting_insert(struct plan *plan, struct task *task, struct link *previous);
void task_leave_slot(struct plan *plan, struct task *task);
void task_admitted(struct plan *plan, struct task *task);
void task_issued(struct plan *plan, struct task *task);
void task_queued(struct plan *plan, struct task *task);
void task_ended(struct plan *plan, struct task *task);

/* fit.c: sets the footprint, narrows `devices` to those that are large enough, or gives the task an error. */
void task_check_fit(const struct plan *plan, struct task *task);
void task_choose_devices(const struct plan *plan, struct task *task);

/* faults.c */
struct error *change_error(const struct plan *plan, const char *what, int device);
struct error *suspect_refusal(const struct plan *plan, const struct task *task);
struct error *input_error(struct plan *plan, const struct use *use);
void step_check_devices(struct plan *plan, struct step *step);
bool devices_are_draining(const struct plan *plan);

/* retry.c */
void move_keep_source(struct plan *plan, struct move *move);
bool task_retry(struct plan *plan, struct task *task);

/* steps.c */
void step_follow(struct plan *plan, struct step *step, struct edge *edge, struct step *from,
                 bool carries_data);
void step_start(struct plan *plan, struct step *step);
void move_start(struct plan *plan, struct block *from, struct block *to, struct version *version,
                bool evicts);

/* versions.c */
struct version *version_new(struct plan *plan, struct buffer *buffer);
void version_release(struct plan *plan, struct version *version);
bool version_is_needed(const struct version *version);
void version_settle(struct plan *plan, struct version *version);
void version_drop_copies(struct plan *plan, struct version *version);
struct block *version_copy_in(const struct version *version, int space);
struct block *version_nearest_copy(const struct version *version, int space);
void copy_attach(struct block *block, struct version *version, struct step *maker);
void copy_detach(struct plan *plan, struct block *block);
void buffer_wake(struct plan *plan, struct buffer *buffer);

/* blocks.c */
size_t space_free(const struct space *space);
struct block *block_reuse(struct plan *plan, int space, size_t size, bool own_pages, size_t *spare);
struct block *block_create(struct plan *plan, int space, size_t size, bool own_pages);
void block_settle(struct plan *plan, struct block *block);
void block_hold(struct plan *plan, struct hold *hold, struct block *block, const struct step *step,
                bool reads);
void block_let_go(struct plan *plan, struct hold *hold, const struct step *step);
void pool_empty(struct plan *plan, int space);

/* tools.c: scratch and resources */
struct block *tool_find(const struct plan *plan, int device, const struct use *use);
void tool_use(struct plan *plan, struct task *task, struct use *use);
void tool_unuse(struct plan *plan, struct task *task, struct use *use);
void resource_drop(struct plan *plan, struct block *block);

/* bind.c */
struct binding {
    int space;
    size_t need;            /* bytes of new blocks */
    bool renames;           /* some of them would be saved by waiting for older tasks */
    struct buffer *wait_on; /* the task cannot be bound before something happens to this */
};
struct binding bind_choose(struct plan *plan, struct task *task);
struct error *bind_commit(struct plan *plan, struct task *task, int space, size_t spare);

/* room.c: true when `need` is free, with `*spare` beyond it. May give the task an error instead. */
bool room_make(struct plan *plan, struct task *task, const struct binding *binding, size_t *spare);

/* backlog.c */
void backlog_add(struct plan *plan, struct version *version);
void backlog_remove(struct version *version);
void backlog_note_ended(struct plan *plan, const struct use *use);
bool backlog_holds(struct plan *plan, const struct task *task, enum consumer *consumer);

/* place.c */
int place_choose(struct plan *plan, struct task *task);
bool place_has_slot(const struct plan *plan, const struct task *task, int device);
void place_begin(struct plan *plan, struct task *task);
void place_end(struct plan *plan, struct task *task);

/* estimate.c */
enum { TRUSTED_SAMPLES = 2 };
struct estimate *estimate_for(struct plan *plan, const struct task *task);
double estimate_seconds(const struct plan *plan, const struct task *task, int device);
int estimate_samples(const struct task *task, int device);
bool estimate_is_blind(const struct task *task);
void estimate_learn(struct plan *plan, const struct step *step, double seconds);
void estimate_pass_over(struct task *task, int device, double seconds);

#endif
