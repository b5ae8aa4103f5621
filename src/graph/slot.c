#include "graph/slot.h"

#include <stdlib.h>
#include <string.h>

static struct pass *pass_at_depth(struct pass *pass, int depth)
{
    while (pass->block->depth > depth)
        pass = pass->outer;
    return pass;
}

struct slot *slot_of(struct pass *pass, const struct step *step)
{
    return &pass_at_depth(pass, step->block->depth)->slots[step - step->block->steps];
}

/* What follows `word` at the start of the text, if that is `separator`. Else NULL. */
static const char *after(const char *text, const char *word, const char *separator)
{
    size_t length = strlen(word);
    bool matches =
        strncmp(text, word, length) == 0 && strncmp(text + length, separator, strlen(separator)) == 0;
    return matches ? text + length : NULL;
}

static bool starts_with_path(const char *text, const struct task *task, const struct value *values)
{
    for (int i = 0; values && i < task->param_count; i++)
        if (param_is_path(&task->op->params[i]) && values[i].set && after(text, values[i].text, ": "))
            return true;
    return false;
}

/* The runtime may have put the name of its task first, as "map: " or "map on DEVICE: ". */
struct error *step_blame(const struct step *step, const struct value *values, struct error *error)
{
    if (!error)
        return NULL;
    const struct task *task = &step->task;
    const char *name = task_name(task, values), *named = after(error->message, name, ": ");
    const char *cause = named ? named + strlen(": ") : error->message, *place = after(cause, name, " on ");
    const char *label = task->id ? task->id : name == task->op->name ? NULL : name;
    struct error *blamed;
    if (starts_with_path(cause, task, values))
        blamed = error_new(error->status, "%s", cause);
    else
        blamed = error_new(error->status, "%s%s%s%s%s%s", task->op->name, label ? " '" : "",
                           label ? label : "", label ? "'" : "", place ? "" : ": ", place ? place : cause);
    error_release(error);
    return blamed;
}

struct error *slot_bind(struct pass *pass, const struct step *step)
{
    const struct task *task = &step->task;
    struct slot *slot = slot_of(pass, step);
    struct error *error = task_bind(task, &pass->scope, &slot->values, &(int){0});
    if (error)
        return error;
    slot->op = task->op;
    slot->inputs = calloc(task->inputs.count + 1, sizeof *slot->inputs);
    if (!slot->inputs)
        return error_no_memory();
    for (size_t i = 0; i < task->inputs.count; i++)
        slot->inputs[i] = &slot_of(pass, task->inputs.at[i])->array;
    slot->call = task_call(task, slot->values);
    slot->call.run = pass->run;
    slot->call.item = pass->scope.name ? pass->scope.name : pass->scope.step;
    slot->call.inputs = slot->inputs;
    slot->call.result = &slot->array;
    slot->call.sole_reader = task->may_fuse ? &slot_of(pass, task->reader)->call : NULL;
    slot->call.shared = &pass_at_depth(pass, task->shared_depth)->shared[task->shared_index];
    return NULL;
}

static int open_header(clsched_call *call, void *user)
{
    struct slot *slot = user;
    slot->begun = true;
    return error_to_call(call, slot->op->open(&slot->call));
}

struct error *slot_open(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    struct error *error = slot_bind(pass, step);
    if (error || !slot->op->open)
        return error;
    return op_submit(&slot->call, CLSCHED_TASK(.host = open_header, .user = slot, .name = slot->op->name));
}

struct error *slot_describe(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    for (int i = 0; i < slot->call.input_count && !slot->op->takes_text; i++)
        if (slot->inputs[i]->layout.is_text)
            return error_new(CLSCHED_FAILED,
                             "'%s' is text, not an array; its program must write .npy, and print nothing "
                             "else to its standard output",
                             slot->call.input_ids[i]);
    if (!slot->op->describe)
        return NULL;
    slot->begun = true;
    return slot->op->describe(&slot->call, &slot->array.layout);
}

/* A task that may fuse leaves this to its reader. An array that an inner loop reads is released after that
 * loop, by stretch_submit. */
static void release_inputs(struct pass *pass, const struct step *user)
{
    const struct step *first = user;
    while (first > user->block->steps && user->task.op->fuses && first[-1].task.op == user->task.op)
        first--;
    for (const struct step *step = first; step <= user; step++)
        VEC_EACH (maker, &step->task.inputs)
            if ((*maker)->task.last_use == user)
                array_release(&slot_of(pass, *maker)->array);
}

struct error *slot_launch(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    slot->begun = true;
    struct error *error = slot->op->launch(&slot->call);
    slot->submitted = !error;
    release_inputs(pass, step);
    return error;
}

struct error *slot_submit(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    struct layout layout = slot->array.layout;
    struct error *error = layout.rank ? array_init(&slot->array, pass->run->s, &layout, NULL) : NULL;
    if (error)
        return error;
    pass->run->largest_array = MAX(pass->run->largest_array, layout.rank ? layout_bytes(&layout) : 0);
    slot->begun = true;
    error = slot->op->submit(&slot->call);
    slot->submitted = !error;
    release_inputs(pass, step);
    if (step->task.last_use == step)
        array_release(&slot->array);
    return error;
}
