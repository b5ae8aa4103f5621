/* Waiting. A waiter is woken under the lock by the event that it waits for, so the plan never takes a task
 * that is about to go on for a blocked one. */
#include "base/clock.h"
#include "runtime/runtime.h"

static void wake(clsched *s, struct waiter *waiter)
{
    list_remove(&s->waiters, &waiter->link);
    waiter->woken = true;
    if (waiter->in_task)
        plan_block(s->plan, false);
    pthread_cond_signal(&waiter->wake);
}

void waiters_wake(clsched *s)
{
    LIST_EACH (waiter, &s->waiters, struct waiter, link)
        if (waiter->is_over(s, waiter))
            wake(s, waiter);
}

void waiters_count(clsched *s, struct order order, int change)
{
    LIST_EACH (waiter, &s->waiters, struct waiter, link)
        if (order.root <= waiter->last_root)
            waiter->count += (size_t)change;
}

bool runtime_wait(clsched *s, struct waiter *waiter, double seconds)
{
    if (waiter->is_over(s, waiter) || seconds == 0)
        return waiter->is_over(s, waiter);
    double start = clock_now(), deadline = start + seconds;
    waiter->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    waiter->woken = false;
    waiter->in_task = call_now(s) && call_may_block(s);
    list_append(&s->waiters, &waiter->link);
    if (waiter->in_task) {
        pool_suspend(&s->workers);
        plan_block(s->plan, true);
    }
    runtime_pump(s);
    while (!waiter->woken) {
        double left = seconds < 0 ? 1e6 : deadline - clock_now();
        if (left > 0)
            runtime_sleep(s, &waiter->wake, left);
        else
            wake(s, waiter);
    }
    pthread_cond_destroy(&waiter->wake);
    if (waiter->in_task) {
        pool_resume(&s->workers);
        call_now(s)->waited += clock_now() - start;
    }
    return waiter->is_over(s, waiter);
}

static bool none_left(const clsched *s, const struct waiter *waiter)
{
    (void)s;
    return waiter->count == 0;
}

/* What other threads submit meanwhile is not waited for. */
static uint64_t wait_for_submitted(clsched *s)
{
    struct waiter waiter = {none_left, .count = (size_t)s->unfinished,
                            .last_root = plan_last_serial(s->plan)};
    runtime_wait(s, &waiter, -1);
    return waiter.last_root;
}

int clsched_wait(clsched *s)
{
    if (!s)
        return CLSCHED_NO_MEMORY;
    if (s->broken)
        return s->broken->status;
    if (call_now(s))
        return runtime_refuse(s,
                              error_new(CLSCHED_INVALID, "clsched_wait inside a task would wait for the task "
                                                         "itself; wait for futures instead"));
    runtime_lock(s);
    uint64_t last_root = wait_for_submitted(s);
    if (s->away.first || s->homing) {
        buffers_bring_home(s, last_root);
        wait_for_submitted(s);
    }
    while (s->shown.count)
        error_release(s->shown.at[--s->shown.count]);
    error_release(s->reported);
    s->reported = s->failure;
    s->failure = NULL;
    int status = s->reported ? s->reported->status : 0;
    runtime_unlock(s);
    return status;
}

const char *clsched_error(clsched *s)
{
    if (!s || s->broken)
        return (s ? s->broken : error_no_memory())->message;
    runtime_lock(s);
    struct error *error = s->failure ? s->failure : s->reported;
    /* An earlier failure may yet take this one's place, while the caller holds its message. */
    if (s->failure && !(s->shown.count && s->shown.at[s->shown.count - 1] == error))
        error = VEC_PUSH(&s->shown, error) ? error_retain(error) : error_no_memory();
    const char *message = error ? error->message : "";
    runtime_unlock(s);
    return message;
}
