/* Running a host task on a worker. */
#include "runtime/runtime.h"
#include "runtime/storage.h"

#include <string.h>

static struct error *run(clsched *s, struct job *job)
{
    if (job->cancelled)
        return job_blame(s, job, cancellation());
    TASK_EACH_USE (use, &job->task) {
        struct error *error = storage_allocate(s, use->pin.block);
        if (error)
            return job_blame(s, job, error);
        if (s->options.scribble && use->mode == USE_OUT)
            memset(((struct memory *)use->pin.block->memory)->host, SCRIBBLE, use->size);
    }
    clsched_call call = {s, job, NO_DEVICE};
    return job_blame(s, job, call_outcome(&call, call_function(&call, job->function, job->user)));
}

void host_task_run(clsched *s, struct link *link)
{
    struct step *step = CONTAINER_OF(link, struct step, link);
    runtime_unlock(s);
    struct error *error = run(s, job_of(step));
    runtime_lock(s);
    s->host_tasks++;
    plan_ended(s->plan, step, error, 0);
}
