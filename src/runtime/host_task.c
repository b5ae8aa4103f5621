/* Running a host task on a worker. */
#include "base/clock.h"
#include "runtime/runtime.h"
#include "runtime/storage.h"

#include <string.h>

static struct error *run(clsched_call *call)
{
    struct job *job = call->job;
    if (job_is_cancelled(call->s, job))
        return cancellation();
    TASK_EACH_USE (use, &job->task) {
        struct error *error = storage_allocate(call->s, use->hold.block);
        if (error)
            return error;
        if (call->s->options.scribble && use->mode == USE_OUT)
            memset(((struct memory *)use->hold.block->memory)->host, SCRIBBLE, use->size);
    }
    return call_outcome(call, call_function(call, job->function, job->user));
}

double host_task_run(clsched *s, struct link *link)
{
    struct step *step = CONTAINER_OF(link, struct step, link);
    const struct task *task = step->task;
    clsched_call call = {s, job_of(step), NO_DEVICE};
    runtime_unlock(s);
    double start = clock_now();
    struct error *error = job_blame(s, call.job, run(&call));
    double end = clock_now();
    if (s->trace)
        trace_span(s->trace, trace_thread_row(s->trace, "worker"), task->name, start, end, 0);
    runtime_lock(s);
    usage_add(&s->usage, task->name, task->lane ? IN_LANE : ON_WORKER, end - start - call.waited, end);
    timeline_add_busy(s->timeline, 0, start + call.waited, end);
    plan_ended(s->plan, step, error, 0);
    return end - start;
}
