#include "graph/pass.h"

#include <stdlib.h>
#include <string.h>

struct slot {
    const struct op *op; /* NULL for a loop, and before the stretch is opened */
    struct op_call call;
    struct value *values;
    const struct array **inputs;
    struct array array; /* only its layout is set between `describe` and `submit` */
    size_t ended;       /* how many of the call's futures have ended and been released */
    bool begun;         /* a hook was called, so `settle` is due */
};

struct pass *pass_new(struct pass *outer, const struct block *block, const struct scope *scope,
                      struct op_run *run)
{
    struct pass *pass = calloc(1, sizeof *pass + (block->loop_count + 1) * sizeof *pass->stretches);
    if (!pass)
        return NULL;
    *pass = (struct pass){.outer = outer, .block = block, .scope = *scope, .run = run};
    pass->slots = calloc(block->count, sizeof *pass->slots);
    pass->shared = calloc(block->sharers.count + 1, sizeof *pass->shared);
    if (pass->slots && pass->shared)
        return pass;
    pass_free(pass);
    return NULL;
}

struct stretch *pass_next_stretch(struct pass *pass)
{
    const struct block *block = pass->block;
    size_t begin = pass_is_abandoned(pass) ? block->count : pass->next_step, end = begin;
    while (end < block->count && !block->steps[end].is_loop)
        end++;
    pass->next_step = end + 1;
    struct stretch *stretch = &pass->stretches[pass->stretch_count++];
    *stretch = (struct stretch){.pass = pass, .begin = begin, .end = end};
    return stretch;
}

static struct pass *pass_at_depth(struct pass *pass, int depth)
{
    while (pass->block->depth > depth)
        pass = pass->outer;
    return pass;
}

static struct slot *slot_of(struct pass *pass, const struct step *step)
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

/* Consumes the error, and makes it start with the task's file or else with the task. The runtime may have put
 * the op's name first, as "map: " or "map on DEVICE: ". */
static struct error *blame(const struct step *step, const struct value *values, struct error *error)
{
    if (!error)
        return NULL;
    const struct task *task = &step->task;
    const char *name = task->op->name, *named = after(error->message, name, ": ");
    const char *cause = named ? named + strlen(": ") : error->message, *place = after(cause, name, " on ");
    struct error *blamed;
    if (starts_with_path(cause, task, values))
        blamed = error_new(error->status, "%s", cause);
    else if (task->id)
        blamed =
            error_new(error->status, "%s '%s'%s%s", name, task->id, place ? "" : ": ", place ? place : cause);
    else
        blamed = error_new(error->status, "%s%s%s", name, place ? "" : ": ", place ? place : cause);
    error_release(error);
    return blamed;
}

static int open_header(clsched_call *call, void *user)
{
    struct slot *slot = user;
    slot->begun = true;
    return error_to_call(call, slot->op->open(&slot->call));
}

static struct error *open_task(struct pass *pass, const struct step *step)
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
    slot->call = (struct op_call){
        .run = pass->run,
        .id = task->id,
        .item = pass->scope.name ? pass->scope.name : pass->scope.step,
        .values = slot->values,
        .input_count = (int)task->inputs.count,
        .input_ids = task->input_ids.at,
        .inputs = slot->inputs,
        .shared = &pass_at_depth(pass, task->shared_depth)->shared[task->shared_index],
    };
    return task->op->open ? op_submit(&slot->call,
                                      CLSCHED_TASK(.host = open_header, .user = slot, .name = task->op->name))
                          : NULL;
}

static struct error *describe_task(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    if (!slot->op->describe)
        return NULL;
    slot->begun = true;
    return slot->op->describe(&slot->call, &slot->array.layout);
}

/* An array that an inner loop reads is released after that loop, by stretch_submit. */
static void release_if_last_use(struct pass *pass, const struct step *maker, const struct step *user)
{
    if (maker->block == user->block && &maker->block->steps[maker->task.last_use] == user)
        array_release(&slot_of(pass, maker)->array);
}

static struct error *submit_task(struct pass *pass, const struct step *step)
{
    struct slot *slot = slot_of(pass, step);
    if (slot->op->describe) {
        struct layout layout = slot->array.layout;
        struct error *error = array_init(&slot->array, pass->run->s, &layout, NULL);
        if (error)
            return error;
        slot->call.result = &slot->array;
    }
    slot->begun = true;
    struct error *error = slot->op->submit(&slot->call);
    for (size_t i = 0; i < step->task.inputs.count; i++)
        release_if_last_use(pass, step->task.inputs.at[i], step);
    release_if_last_use(pass, step, step);
    return error;
}

static struct error *each_task(struct stretch *stretch,
                               struct error *(*act)(struct pass *, const struct step *))
{
    const struct step *steps = stretch->pass->block->steps;
    struct error *error = NULL;
    for (size_t i = stretch->begin; !error && i < stretch->end; i++) {
        error = act(stretch->pass, &steps[i]);
        error = blame(&steps[i], stretch->pass->slots[i].values, error);
    }
    return error;
}

struct error *stretch_open(struct stretch *stretch)
{
    return each_task(stretch, open_task);
}

struct error *stretch_submit(struct stretch *stretch)
{
    struct pass *pass = stretch->pass;
    for (size_t i = 0; i < stretch->begin; i++)
        if (pass->block->steps[i].task.last_use < stretch->begin)
            array_release(&pass->slots[i].array);
    struct error *error = each_task(stretch, describe_task);
    return error ? error : each_task(stretch, submit_task);
}

/* The last task of a stretch mostly ends last too, so waiting for it wakes the caller once. */
static clsched_future *last_if_pending(const struct stretch *stretch, clsched_future *otherwise)
{
    const struct slot *slot = &stretch->pass->slots[stretch->end - 1];
    while (slot->ended == slot->call.futures.count)
        slot--;
    clsched_future *last = slot->call.futures.at[slot->call.futures.count - 1];
    return last != otherwise && clsched_future_poll(last) == CLSCHED_PENDING ? last : otherwise;
}

clsched_future *stretch_poll(struct stretch *stretch, struct error **error)
{
    for (size_t i = stretch->begin; i < stretch->end; i++) {
        struct slot *slot = &stretch->pass->slots[i];
        for (; slot->ended < slot->call.futures.count; slot->ended++) {
            clsched_future *future = slot->call.futures.at[slot->ended];
            int status = clsched_future_poll(future);
            if (status == CLSCHED_PENDING)
                return last_if_pending(stretch, future);
            if (status && !*error)
                *error = blame(&stretch->pass->block->steps[i], slot->values,
                               error_new(status, "%s", clsched_future_error(future)));
            clsched_future_release(future);
        }
    }
    return NULL;
}

void stretch_cancel(struct stretch *stretch)
{
    stretch->cancelled = true;
    for (size_t i = stretch->begin; i < stretch->end; i++) {
        const struct slot *slot = &stretch->pass->slots[i];
        for (size_t future = slot->ended; future < slot->call.futures.count; future++)
            clsched_future_cancel(slot->call.futures.at[future]);
    }
}

struct error *pass_settle(struct pass *pass)
{
    const struct block *block = pass->block;
    /* A failed item is no failure of the tasks outside the loops. */
    bool whole = !pass_is_abandoned(pass) && !(pass->outer && pass->inner_failed);
    struct error *error = NULL;
    for (size_t i = 0; i < block->count; i++) {
        struct slot *slot = &pass->slots[i];
        array_release(&slot->array);
        if (slot->begun && slot->op->settle)
            error_keep_first(&error, blame(&block->steps[i], slot->values,
                                           slot->op->settle(&slot->call, whole && !error)));
    }
    for (size_t i = 0; i < block->sharers.count; i++) {
        const struct step *step = block->sharers.at[i];
        if (pass->shared[i] && step->task.op->finish)
            error_keep_first(&error, blame(step, step->task.values,
                                           step->task.op->finish(pass->shared[i], whole && !error)));
    }
    return error;
}

void pass_free(struct pass *pass)
{
    for (size_t i = 0; pass->slots && i < pass->block->count; i++) {
        struct slot *slot = &pass->slots[i];
        task_unbind(&pass->block->steps[i].task, slot->values);
        free(slot->inputs);
        free(slot->call.futures.at);
    }
    free(pass->slots);
    free(pass->shared);
    free(pass);
}
