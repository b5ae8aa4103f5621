#include "graph/slot.h"

#include "array/keep.h"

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
        if (param_is_path(&task->op->params[i]) && values[i].set && values[i].text &&
            after(text, values[i].text, ": "))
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

struct error *slot_blame(const struct slot *slot, const struct work *work, struct error *error)
{
    if (error && error == work->failure && work->culprit)
        slot = CONTAINER_OF(work->culprit, struct slot, call.client);
    return slot ? step_blame(slot->step, slot->values, error) : error;
}

struct error *slot_bind(struct pass *pass, const struct step *step)
{
    const struct task *task = &step->task;
    struct slot *slot = slot_of(pass, step);
    slot->step = step;
    struct error *error = task_bind(task, &pass->scope, &slot->values, &(int){0});
    if (error)
        return error;
    slot->op = task->op;
    slot->inputs = calloc(task->inputs.count + 1, sizeof *slot->inputs);
    if (!slot->inputs)
        return error_no_memory();
    for (size_t i = 0; i < task->inputs.count; i++)
        slot->inputs[i] = &slot_of(pass, task->inputs.at[i])->result;
    slot->call = task_call(task, slot->values);
    slot->call.run = pass->run;
    slot->call.item = pass->scope.name ? pass->scope.name : pass->scope.step;
    slot->call.print = pass->print;
    slot->call.dealer = slot->dealer;
    slot->call.defers = pass->is_drawn && task_gathers_all(task);
    slot->call.inputs = slot->inputs;
    slot->call.result = &slot->result;
    slot->call.shared = &pass_at_depth(pass, task->shared_depth)->shared[task->shared_index];
    return NULL;
}

static int open_header(clsched_call *call, void *user)
{
    struct slot *slot = user;
    slot->begun = true;
    return error_to_call(call, slot->op->open(&slot->call));
}

struct error *slot_open(struct pass *pass, const struct step *step, struct work *work)
{
    struct slot *slot = slot_of(pass, step);
    struct error *error = slot_bind(pass, step);
    if (error || !slot->op->open)
        return error;
    work->client = &slot->call.client;
    return work_submit(work, CLSCHED_TASK(.host = open_header, .user = slot, .name = slot->op->name));
}

struct error *slot_describe(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    struct error *error = op_check_inputs(slot->op, &slot->call);
    if (error || !slot->op->describe)
        return error;
    slot->begun = true;
    return slot->op->describe(&slot->call, &slot->result.layout);
}

void slot_release_result(struct slot *slot)
{
    array_release(slot->result.array);
    slot->result.array = NULL;
}

/* An array that an inner loop reads is released after that loop, by stretch_submit. */
static struct error *call_hook(struct pass *pass, struct slot *slot, struct work *work,
                               struct error *(*hook)(struct op_call *))
{
    const struct task *task = &slot->step->task;
    struct error *error = NULL;
    /* The inputs of an op that launches are gone by the time of its `submit`. */
    for (int i = 0; i < slot->call.input_count && !slot->submitted && !error; i++)
        if (!slot->inputs[i]->array)
            error = error_new(CLSCHED_FAILED, "'%s' is incomplete", slot->call.input_ids[i]);
    slot->begun = true;
    slot->call.work = work;
    work->client = &slot->call.client;
    if (!error)
        error = hook(&slot->call);
    slot->submitted = !error;
    VEC_EACH (maker, &task->inputs)
        if ((*maker)->task.last_use == slot->step)
            slot_release_result(slot_of(pass, *maker));
    return error;
}

struct error *slot_launch(struct pass *pass, const struct step *step, struct work *work)
{
    return call_hook(pass, slot_of(pass, step), work, step->task.op->launch);
}

/* A lazy result is made again for each sweep that needs it. So one that is small, or will be needed again, is
 * stored now if there is room. */
static struct error *keep_if_worthwhile(struct work *work, const struct step *step, struct array **array)
{
    const struct task *task = &step->task;
    const struct budgets *budgets = work->budgets;
    if (task->is_wanted_whole && array_fits_whole(*array, budgets))
        return array_keep_whole(work, array);
    if ((*array)->tiles || task->may_fuse)
        return NULL;
    bool again = task->last_use->wave > step_result_wave(step) || ((*array)->costly && task->readers > 1);
    bool keeps = array_is_small(*array, budgets) || (again && array_is_cheap_to_keep(*array, budgets)) ||
                 (*array)->depth > ARRAY_DEEPEST;
    return keeps ? array_keep(work, array) : NULL;
}

struct error *slot_submit(struct pass *pass, const struct step *step, struct work *work)
{
    struct slot *slot = slot_of(pass, step);
    const struct layout *layout = &slot->result.layout;
    pass->run->largest_array = MAX(pass->run->largest_array, layout->rank ? layout_bytes(layout) : 0);
    struct error *error = call_hook(pass, slot, work, slot->op->submit);
    if (!error && slot->result.array)
        error = keep_if_worthwhile(work, step, &slot->result.array);
    /* A result that nothing reads can still fail its item. */
    if (!error && slot->result.array && !step->task.readers)
        error = array_run_through(work, slot->result.array);
    if (step->task.last_use == step)
        slot_release_result(slot);
    return error;
}
