/* Dependencies between tasks: what each waits for, and what each event in its life frees. */
#include "plan/internal.h"

static void one_less_to_wait_for(struct plan *plan, struct task *task)
{
    if (--task->unready == 0)
        ready_insert(plan, &plan->queues[READY_NEW], task);
}

static bool make_versions(struct plan *plan, struct task *task)
{
    bool made = true;
    TASK_EACH_USE (use, task)
        if (use_writes(use))
            made &= (use->after = version_new(plan, use->buffer)) != NULL;
    if (!made)
        TASK_EACH_USE (use, task)
            if (use->after)
                version_release(plan, use->after);
    return made;
}

static void forget_hint(struct task *child)
{
    if (child && child->parent_hint) {
        child->parent_hint->sibling_hint = NULL;
        child->parent_hint = NULL;
    }
}

/* Finds the task's place, which is after `previous` if that is not NULL. */
void waiting_insert(struct plan *plan, struct task *task, struct link *previous)
{
    for (struct link *next = previous ? previous->next : plan->waiting.first;
         next && order_before(CONTAINER_OF(next, struct task, link)->order, task->order); next = next->next)
        previous = next;
    list_insert_after(&plan->waiting, previous, &task->link);
    plan->waiting_bytes += task->footprint;
}

static void join_waiting(struct plan *plan, struct task *task, struct task *parent)
{
    plan->serial++;
    if (!parent) {
        task->order = (struct order){plan->serial, plan->serial, 0};
        waiting_insert(plan, task, plan->waiting.last);
        return;
    }
    task->order = (struct order){parent->order.root, plan->serial, parent->order.depth + 1};
    waiting_insert(plan, task, parent->sibling_hint ? &parent->sibling_hint->link : NULL);
    forget_hint(parent->sibling_hint);
    parent->sibling_hint = task;
    task->parent_hint = parent;
}

static void join_buffer(struct plan *plan, struct task *task, struct use *use)
{
    struct version *before = use->before = use->buffer->current;
    struct task *writer = before->writer;
    before->references++;
    if (use_reads(use)) {
        list_append(&before->readers, &use->link);
        task_await_writer(task, writer);
        backlog_add(plan, before);
        if (writer && task->runner != RUN_ON_DEVICE && !(use->mode == USE_INOUT && use->size <= SMALL_MOVE))
            writer->step.wants_fence = true;
    } else {
        /* Writers are admitted in order, so a buffer's other versions are always held by older tasks. */
        task->unready += writer && !writer->admitted;
    }
    if (use_writes(use)) {
        before->overwriter = use;
        before->references--;
        use->buffer->current = use->after;
        use->after->references++;
        use->after->writer = task;
        use->after->written = task->order;
        use->after->uses_before = use->buffer->joined;
    }
    use->buffer->joined++;
}

/* A task is ready once the one before it in its lane has started, so its inputs arrive meanwhile. */
static void join_lane(struct plan *plan, struct task *task)
{
    struct task *previous = task->lane_previous = task->lane->last;
    task->lane->last = task;
    if (previous) {
        previous->lane_next = task;
        plan->behind_in_lanes++;
        task->unready += !previous->started;
    }
}

bool plan_submit(struct plan *plan, struct task *task, struct task *parent)
{
    task->step.task = task;
    task->step.device = NO_DEVICE;
    task->step.queue = QUEUE_COMPUTE;
    task_check_fit(plan, task);
    if (task->runner == RUN_ON_DEVICE && !(task->estimate = estimate_for(plan, task)))
        return false;
    if (!make_versions(plan, task))
        return false;
    join_waiting(plan, task, parent);
    task->unready = 1;
    TASK_EACH_USE (use, task) {
        use->task = task;
        if (use->buffer)
            join_buffer(plan, task, use);
    }
    if (task->lane)
        join_lane(plan, task);
    one_less_to_wait_for(plan, task);
    return true;
}

bool plan_cancel(struct plan *plan, struct task *task, struct error *error)
{
    if (task->step.state != STEP_WAITING || task->step.error) {
        error_release(error);
        return false;
    }
    task->step.error = error;
    task->step.is_final = true;
    if (task->queue)
        ready_start_over(plan, task);
    return true;
}

void plan_cancel_waiting(struct plan *plan, struct error *error)
{
    LIST_EACH (task, &plan->waiting, struct task, link)
        if (task->runner != RUN_NOTHING)
            plan_cancel(plan, task, error_retain(error));
    error_release(error);
}

static void leave_waiting_uses(struct plan *plan, struct use *use)
{
    if (use_reads(use)) {
        list_remove(&use->before->readers, &use->link);
        backlog_remove(use->before);
    }
    if (use_writes(use)) {
        use->before->overwriter = NULL;
        use->after->unread = use->mode == USE_OUT && use->task->runner != RUN_ON_CALLER;
        backlog_add(plan, use->after);
        if (use->after->overwriter && use->after->overwriter->mode == USE_OUT)
            one_less_to_wait_for(plan, use->after->overwriter->task);
        version_settle(plan, use->after);
    }
    version_settle(plan, use->before);
    buffer_wake(plan, use->buffer);
}

/* The tasks that come next were written long ago, on another core. An executor keeps its own part of a task,
 * and the uses, right behind it. */
static void prefetch_following(const struct task *task)
{
    const struct task *next = LIST_ITEM(task->link.next, struct task, link);
    if (next && next->use_count && next->uses->after)
        prefetch(next->uses->after, sizeof *next->uses->after);
    if (next && next->link.next)
        prefetch(CONTAINER_OF(next->link.next, struct task, link), sizeof *next + 3 * sizeof *next->uses);
}

/* The task has its blocks, or an error. */
void task_admitted(struct plan *plan, struct task *task)
{
    task->admitted = true;
    task->step.changes = plan->changes;
    prefetch_following(task);
    list_remove(&plan->waiting, &task->link);
    plan->waiting_bytes -= task->footprint;
    forget_hint(task);
    TASK_EACH_USE (use, task)
        if (use->buffer)
            leave_waiting_uses(plan, use);
    if (task->runner == RUN_ON_WORKER) {
        task->early = task->unended_inputs || task->lane_previous || task->fetches;
        plan->host_fetching += task->fetches;
        ++*(task->early ? &plan->host_early : &plan->host_load);
    }
    if (task->step.device != NO_DEVICE)
        place_begin(plan, task);
    if (task->lane_previous)
        step_follow(plan, &task->step, &task->lane_edge, &task->lane_previous->step, false);
    step_start(plan, &task->step);
}

void task_issued(struct plan *plan, struct task *task)
{
    if (task->early) {
        plan->host_fetching -= task->fetches;
        task->early = task->fetches = false;
        plan->host_early--;
        plan->host_load++;
    }
    if (task->lane_next)
        one_less_to_wait_for(plan, task->lane_next);
    task->started = true;
}

void task_queued(struct plan *plan, struct task *task)
{
    TASK_EACH_USE (use, task) {
        if (use->after)
            LIST_EACH (reader, &use->after->readers, struct use, link)
                one_less_to_wait_for(plan, reader->task);
        if (use->buffer)
            buffer_wake(plan, use->buffer);
    }
}

static void version_written(struct plan *plan, struct version *version, const struct step *step)
{
    version->writer = NULL;
    version->poison = error_retain(step->error);
    if (version->poison)
        version_drop_copies(plan, version);
    for (struct block *copy = version->copies; copy; copy = copy->next_copy)
        if (copy->maker == step)
            copy->maker = NULL;
    LIST_EACH (reader, &version->readers, struct use, link) {
        struct task *task = reader->task;
        if (--task->unended_inputs == 0 && task->queue == &plan->queues[READY_EARLY])
            ready_start_over(plan, task);
        if (!step->was_queued)
            one_less_to_wait_for(plan, task);
    }
}

static void leave_lane(struct plan *plan, struct task *task)
{
    if (!task->lane_next) {
        task->lane->last = NULL;
        return;
    }
    task->lane_next->lane_previous = NULL;
    plan->behind_in_lanes--;
    if (!task->started)
        one_less_to_wait_for(plan, task->lane_next);
}

void task_leave_slot(struct plan *plan, struct task *task)
{
    if (task->runner == RUN_ON_WORKER)
        --*(task->early ? &plan->host_early : &plan->host_load);
    plan->host_fetching -= task->fetches;
    if (task->step.device != NO_DEVICE)
        place_end(plan, task);
}

void task_ended(struct plan *plan, struct task *task)
{
    TASK_EACH_USE (use, task) {
        if (!use->buffer) {
            tool_unuse(plan, task, use);
            continue;
        }
        block_let_go(plan, &use->hold, &task->step);
        use->buffer->left++;
        buffer_wake(plan, use->buffer);
        if (use->after) {
            version_written(plan, use->after, &task->step);
            backlog_note_ended(plan, use);
            version_release(plan, use->after);
        }
        version_release(plan, use->before);
    }
    if (task->lane)
        leave_lane(plan, task);
    task_leave_slot(plan, task);
    forget_hint(task->sibling_hint);
    plan->active++;
    list_append(&plan->output->ended, &task->link);
}

void plan_retire(struct plan *plan, struct task *task)
{
    error_release(task->step.error);
    plan->active--;
}

void plan_block(struct plan *plan, bool blocked)
{
    int change = blocked ? 1 : -1;
    plan->blocked += change;
    plan->host_load -= change;
    plan->active -= change;
}
