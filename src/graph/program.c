#include "graph/program.h"

#include "graph/args.h"

#include <stdlib.h>
#include <string.h>

void program_free(struct block *block)
{
    for (size_t i = 0; i < block->count; i++) {
        struct task *task = &block->steps[i].task;
        for (int param = 0; task->values && param < task->param_count; param++)
            value_clear(&task->values[param]);
        free(task->values);
        free(task->arguments);
        free(task->inputs.at);
        free(task->input_ids.at);
        program_free(&block->steps[i].loop.body);
    }
    free(block->steps);
    free(block->sharers.at);
}

const struct step *block_changes_from(const struct block *block, size_t first)
{
    const struct step *outermost = NULL;
    for (size_t i = first; i < block->count; i++)
        outermost = step_outermost(outermost, block->steps[i].changes);
    return outermost;
}

struct scope loop_stand_in(const struct loop *loop, const struct scope *outer)
{
    return loop->patterns ? scope_of_file(outer, "path", "name") : scope_of_step(outer, 0);
}

bool task_changes(const struct task *task, size_t input)
{
    for (int i = 0; task->args && i < task->args->count; i++)
        if (task->args->args[i].input == (int)input)
            return task->args->args[i].role == ROLE_INOUT;
    return false;
}

const char *task_name(const struct task *task, const struct value *values)
{
    for (int i = 0; i < task->param_count; i++)
        if (task->op->params[i].names_task && (task->id || (values && values[i].set)))
            return task->id ? task->id : values[i].text;
    return task->op->name;
}

struct op_call task_call(const struct task *task, const struct value *values)
{
    struct op_call call = {.id = task->id,
                           .name = task_name(task, values),
                           .item = "",
                           .values = values,
                           .input_count = (int)task->input_ids.count,
                           .input_ids = task->input_ids.at};
    VEC_EACH (input, &task->inputs)
        call.may_get_text |= (*input)->task.op && (*input)->task.op->launch;
    return call;
}

struct error *task_check(const struct task *task, const struct value *values, int *param)
{
    struct op_call call = task_call(task, values);
    *param = -1;
    return task->op->check ? task->op->check(&call, param) : NULL;
}

struct error *task_bind(const struct task *task, const struct scope *scope, struct value **values, int *param)
{
    *param = -1;
    *values = task->varies ? calloc((size_t)task->param_count, sizeof **values) : task->values;
    if (!*values)
        return error_no_memory();
    struct error *error = NULL;
    for (int i = 0; task->varies && !error && i < task->param_count; i++) {
        const struct argument *argument = &task->arguments[i];
        *param = i;
        if (argument->varies)
            error = value_read(&(*values)[i], &task->op->params[i], argument->node,
                               &(struct expansion){.scope = scope});
        else
            (*values)[i] = task->values[i];
    }
    return error || !task->varies ? error : task_check(task, *values, param);
}

void task_unbind(const struct task *task, struct value *values)
{
    if (!task->varies || !values)
        return;
    for (int i = 0; i < task->param_count; i++)
        if (task->arguments[i].varies)
            value_clear(&values[i]);
    free(values);
}

struct position task_position(const struct step *step, int param)
{
    const struct task *task = &step->task;
    const struct node *node = param >= 0 && param < task->param_count ? task->arguments[param].node : NULL;
    return (node ? node : step->node)->start;
}

const char *task_library(const struct task *task)
{
    for (int i = 0; i < task->param_count && !task->op->on_device; i++)
        if (task->op->params[i].type == PARAM_CODE_PATH)
            return task->values[i].text;
    return NULL;
}

bool block_calls_library(const struct block *block, size_t first, const char *library)
{
    for (size_t i = first; i < block->count; i++) {
        const struct step *step = &block->steps[i];
        const char *own = step->is_left_out ? NULL : task_library(&step->task);
        if ((own && strcmp(own, library) == 0) || block_calls_library(&step->loop.body, 0, library))
            return true;
    }
    return false;
}

bool task_is_ordered(const struct task *task)
{
    for (int i = 0; i < task->param_count; i++)
        if (task->op->params[i].orders && task->values[i].integer)
            return true;
    return false;
}
