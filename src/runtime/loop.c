/* The parallel for: one ordinary task for each part of a range. */
#include "runtime/runtime.h"

#include <stdlib.h>

struct part {
    size_t number;
    uint64_t first, end;
    clsched_buffer *result;
};

static clsched_arg argument_for(clsched *s, const clsched_arg *arg, struct part *part)
{
    switch (arg->kind) {
    case CLSCHED_ARG_INDEX:
        return CLSCHED_ULONG(part->first);
    case CLSCHED_ARG_END:
        return CLSCHED_ULONG(part->end);
    case CLSCHED_ARG_EACH_IN:
    case CLSCHED_ARG_EACH_OUT:
    case CLSCHED_ARG_EACH_INOUT:
        return (clsched_arg){(clsched_arg_kind)(CLSCHED_ARG_IN + arg->kind - CLSCHED_ARG_EACH_IN),
                             0,
                             {.buffer = arg->as.buffers ? arg->as.buffers[part->number] : NULL}};
    case CLSCHED_ARG_RESULT:
        part->result = clsched_buffer_new(s, arg->size, NULL);
        if (part->result)
            part->result->is_result = true;
        return CLSCHED_OUT(part->result);
    default:
        return *arg;
    }
}

static struct error *check_loop(const clsched_range *range, const clsched_task *task, bool has_futures)
{
    if (!range || !task || (task->arg_count && !task->args) || task->arg_count < 0 || task->future ||
        task->release)
        return error_new(CLSCHED_INVALID,
                         "clsched_for needs a range, and a task with no `future` or `release`");
    int results = 0;
    for (int i = 0; i < task->arg_count; i++)
        results += task->args[i].kind == CLSCHED_ARG_RESULT;
    if (results > (has_futures ? 1 : 0))
        return error_new(CLSCHED_INVALID, "clsched_for: a task may have one result, and only with futures");
    return NULL;
}

size_t clsched_range_parts(const clsched_range *range)
{
    return range && range->end > range->first ? divide_up(range->end - range->first, MAX(range->step, 1)) : 0;
}

int clsched_for(clsched *s, const clsched_range *range, const clsched_task *task, clsched_future **futures)
{
    size_t parts = clsched_range_parts(range);
    for (size_t i = 0; futures && i < parts; i++)
        futures[i] = NULL;
    if (!s)
        return CLSCHED_NO_MEMORY;
    struct error *error = check_loop(range, task, futures != NULL);
    clsched_arg *args = error ? NULL : calloc((size_t)task->arg_count + 1, sizeof *args);
    if (!args)
        return runtime_refuse(s, error ? error : error_no_memory());
    int first_status = 0;
    for (struct part part = {.end = range->first}; part.number < parts; part.number++) {
        uint64_t step = MIN(MAX(range->step, 1), range->end - part.end);
        part = (struct part){part.number, part.end, part.end + step};
        clsched_task own = *task;
        for (int i = 0; i < task->arg_count; i++)
            args[i] = argument_for(s, &task->args[i], &part);
        own.args = args;
        own.global[0] = task->global[0] ? task->global[0] : step;
        own.future = futures ? &futures[part.number] : NULL;
        int status = clsched_submit(s, &own);
        first_status = first_status ? first_status : status;
        if (own.future && *own.future)
            (*own.future)->result = part.result;
        else
            clsched_buffer_release(part.result);
    }
    free(args);
    return first_status;
}

int clsched_future_result(clsched_future *future, void *to)
{
    int status = clsched_future_wait(future);
    if (!status && !future->result)
        return runtime_refuse(future->s,
                              error_new(CLSCHED_INVALID, "the future's task has no CLSCHED_RESULT"));
    return status ? status : clsched_buffer_read(future->result, to);
}
