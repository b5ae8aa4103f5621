#include "ops/op.h"

struct error *op_submit(struct op_call *call, const clsched_task *task)
{
    /* Room comes first: a task whose future was lost could outlive the pass that it points to. */
    if (!VEC_RESERVE(&call->futures, 1)) {
        if (task->release)
            task->release(task->user);
        return error_no_memory();
    }
    clsched_future *future = NULL;
    clsched_task watched = *task;
    watched.future = &future;
    int status = clsched_submit(call->run->s, &watched);
    if (future)
        call->futures.at[call->futures.count++] = future;
    if (!status)
        return NULL;
    return error_new(status, "%s", future ? clsched_future_error(future) : clsched_error(call->run->s));
}
