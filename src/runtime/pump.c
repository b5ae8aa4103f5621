/* The loop around the plan: retire what has ended, let the plan decide, hand out its commands. */
#include "base/clock.h"
#include "runtime/dispatcher.h"
#include "runtime/flight.h"
#include "runtime/runtime.h"
#include "runtime/storage.h"

/* What is wrong with the program itself matters most, and a cancellation least. */
static int rank(const struct error *error)
{
    if (error->status == CLSCHED_DEVICE_CHANGED || error->status == CLSCHED_NO_DEVICE)
        return 1;
    return error->status == CLSCHED_CANCELLED ? 0 : 2;
}

/* Within a rank, it is the one that the serial program would have met first. */
static bool outranks_kept_failure(const clsched *s, const struct error *error, struct order order)
{
    return rank(error) == rank(s->failure) ? order_before(order, s->failure_order)
                                           : rank(error) > rank(s->failure);
}

static void record(clsched *s, struct error *error, struct order order)
{
    if (s->failure && !outranks_kept_failure(s, error, order))
        return;
    error_release(s->failure);
    s->failure = error_retain(error);
    s->failure_order = order;
}

int runtime_fail(clsched *s, struct error *error)
{
    int status = error->status;
    struct order order = {.root = plan_last_serial(s->plan), .serial = UINT64_MAX};
    if (call_now(s)) {
        order.root = call_now(s)->job->task.order.root;
        order.depth = call_now(s)->job->task.order.depth + 1;
    }
    record(s, error, order);
    error_release(error);
    return status;
}

int runtime_refuse(clsched *s, struct error *error)
{
    runtime_lock(s);
    int status = runtime_fail(s, error);
    runtime_unlock(s);
    return status;
}

static void retire(clsched *s, struct job *job)
{
    struct error *error = job->task.step.error;
    if (error)
        record(s, error, job->task.order);
    if (job->future)
        future_settle(job->future, error);
    s->unfinished--;
    s->homing -= job->task.runner == RUN_NOTHING;
    waiters_count(s, job->task.order, -1);
    waiters_wake(s);
    plan_retire(s->plan, &job->task);
    job_recycle(s, job);
}

double release_run(clsched *s, struct link *link)
{
    struct job *job = CONTAINER_OF(link, struct job, task.link);
    runtime_unlock(s);
    double start = clock_now();
    clsched_call *outer = call_swap(&(clsched_call){s, job, NO_DEVICE, .releases = true});
    job->release(job->user);
    call_swap(outer);
    double seconds = clock_now() - start;
    runtime_lock(s);
    retire(s, job);
    return seconds;
}

static void hand_out(clsched *s, struct step *step)
{
    if (step->task && step->task->runner == RUN_ON_WORKER) {
        pool_push(&s->workers, &step->link, step->task->order.depth > 0);
        return;
    }
    if (step->task && step->task->runner == RUN_ON_CALLER) {
        waiters_wake(s);
        return;
    }
    struct flight *flight = flight_new(step);
    struct error *error = flight ? NULL : error_no_memory();
    if (flight && step->device == NO_DEVICE)
        flight_hand_to_helper(s, flight);
    else if (flight)
        error = dispatcher_post(s, flight);
    if (error) {
        flight_release(flight);
        plan_ended(s->plan, step, error, 0);
    }
}

static void pump(clsched *s, enum urgency urgency)
{
    do {
        for (struct job *job; (job = LIST_POP(&s->output.ended, struct job, task.link));) {
            if (job->release)
                pool_push(&s->releasers, &job->task.link, false);
            else
                retire(s, job);
        }
        plan_advance(s->plan);
        for (struct step *step; (step = LIST_POP(&s->output.commands, struct step, link));)
            hand_out(s, step);
    } while (s->output.ended.first);
    if (s->output.garbage.first)
        storage_discard(s);
    if (s->timeline)
        stats_note_memory(s);
    pool_notify(&s->workers, urgency);
    pool_notify(&s->helpers, WORK_NOW);
    pool_notify(&s->releasers, WORK_NOW);
}

void runtime_pump(clsched *s)
{
    pump(s, WORK_NOW);
}

void runtime_pump_submitted(clsched *s)
{
    pump(s, WORK_SOON);
}
