/* Futures. */
#include "runtime/runtime.h"

#include <stdlib.h>

/* Consumes `error`. The future is settled until it is given a job. */
clsched_future *future_new(clsched *s, struct error *error)
{
    clsched_future *future = malloc(sizeof *future);
    if (!future) {
        error_release(error);
        return NULL;
    }
    *future = (clsched_future){.s = s, .error = error};
    list_append(&s->futures, &future->link);
    return future;
}

void future_settle(clsched_future *future, struct error *error)
{
    future->error = error_retain(error);
    future->job->future = NULL;
    future->job = NULL;
}

void future_free(clsched_future *future)
{
    if (future->job)
        future->job->future = NULL;
    list_remove(&future->s->futures, &future->link);
    if (future->result)
        buffer_free(future->result);
    error_release(future->error);
    free(future);
}

void clsched_future_release(clsched_future *future)
{
    if (!future)
        return;
    clsched *s = future->s;
    runtime_lock(s);
    bool frees_memory = future->result;
    future_free(future);
    if (frees_memory)
        runtime_pump(s);
    runtime_unlock(s);
}

static size_t first_settled(const struct waiter *waiter)
{
    clsched_future *const *futures = waiter->subject;
    size_t i = 0;
    while (i < waiter->count && futures[i]->job)
        i++;
    return i;
}

static bool any_settled(const clsched *s, const struct waiter *waiter)
{
    (void)s;
    return first_settled(waiter) < waiter->count;
}

/* In the serial program, only these have run by the time that a task waits. Any other may need it to end. */
static bool may_wait_for(const clsched_call *call, const clsched_future *future)
{
    const struct job *own = call->job, *other = future->job;
    if (other->parent == own->parent || other->task.order.root != own->task.order.root)
        return order_before(other->task.order, own->task.order);
    return other->parent == own->task.order.serial;
}

static bool could_end(const clsched *s, const struct waiter *waiter)
{
    clsched_future *const *futures = waiter->subject;
    for (size_t i = 0; i < waiter->count; i++)
        if (!call_now(s) || !futures[i]->job || may_wait_for(call_now(s), futures[i]))
            return true;
    return false;
}

int clsched_future_wait_any(clsched_future *const *futures, size_t count, double seconds, size_t *index)
{
    size_t ignored;
    index = index ? index : &ignored;
    for (*index = 0; *index < count; ++*index)
        if (!futures[*index] || futures[*index]->s != futures[0]->s)
            return CLSCHED_INVALID;
    if (!count)
        return CLSCHED_INVALID;
    clsched *s = futures[0]->s;
    struct waiter waiter = {any_settled, futures, count};
    int status = CLSCHED_PENDING;
    runtime_lock(s);
    if (seconds != 0 && !call_may_block(s)) {
        status = runtime_fail(s, call_would_block());
    } else if (seconds < 0 && !could_end(s, &waiter)) {
        status =
            runtime_fail(s, error_new(CLSCHED_INVALID, "a task may wait only for tasks that it submitted or "
                                                       "that are older; this wait might never end"));
    } else if (runtime_wait(s, &waiter, seconds)) {
        *index = first_settled(&waiter);
        status = futures[*index]->error ? futures[*index]->error->status : 0;
    }
    runtime_unlock(s);
    return status;
}

int clsched_future_wait_for(clsched_future *future, double seconds)
{
    return clsched_future_wait_any(&future, 1, seconds, NULL);
}

int clsched_future_wait(clsched_future *future)
{
    return clsched_future_wait_for(future, -1);
}

int clsched_future_poll(clsched_future *future)
{
    return clsched_future_wait_for(future, 0);
}

int clsched_future_wait_all(clsched_future *const *futures, size_t count)
{
    int first = 0;
    for (size_t i = 0; i < count; i++) {
        int status = clsched_future_wait(futures[i]);
        first = first ? first : status;
    }
    return first;
}

const char *clsched_future_error(clsched_future *future)
{
    if (!future)
        return "there is no future";
    runtime_lock(future->s);
    const char *message = future->error ? future->error->message : "";
    runtime_unlock(future->s);
    return message;
}

void clsched_future_cancel(clsched_future *future)
{
    if (!future)
        return;
    clsched *s = future->s;
    runtime_lock(s);
    struct job *job = future->job;
    if (job) {
        job->cancelled = true;
        /* The job still has to wait for its turn to end, but unless it has a `release`, its future need not.
         */
        if (plan_cancel(s->plan, &job->task, job_blame(s, job, cancellation())) && !job->release) {
            future_settle(future, job->task.step.error);
            waiters_wake(s);
        }
        runtime_pump(s);
    }
    runtime_unlock(s);
}

void clsched_cancel(clsched *s)
{
    if (!s || s->broken)
        return;
    runtime_lock(s);
    s->cancelled_root = plan_last_serial(s->plan);
    plan_cancel_waiting(s->plan, cancellation());
    runtime_pump(s);
    runtime_unlock(s);
}
