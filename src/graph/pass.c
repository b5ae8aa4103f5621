#include "graph/slot.h"

#include "array/sweep.h"

#include <stdlib.h>

struct pass *pass_new(struct pass *outer, const struct block *block, const struct scope *scope,
                      struct op_run *run)
{
    struct pass *pass = calloc(1, sizeof *pass + (block->loop_count + 1) * sizeof *pass->stretches);
    if (!pass)
        return NULL;
    *pass = (struct pass){.outer = outer,
                          .block = block,
                          .scope = *scope,
                          .run = run,
                          .print = outer ? outer->print : 0,
                          .is_drawn = outer && outer->is_drawn};
    pass->slots = calloc(block->count, sizeof *pass->slots);
    pass->shared = calloc(block->sharers.count + 1, sizeof *pass->shared);
    for (size_t i = 0; pass->slots && i < block->count; i++)
        pass->slots[i].is_left_out = block->steps[i].is_left_out;
    if (pass->slots && pass->shared)
        return pass;
    pass_free(pass);
    return NULL;
}

struct stretch *pass_next_stretch(struct pass *pass)
{
    const struct block *block = pass->block;
    size_t begin = pass_is_abandoned(pass) || pass->is_skipped ? block->count : pass->next_step, end = begin;
    while (end < block->count && !block->steps[end].is_loop)
        end++;
    pass->next_step = end + 1;
    struct stretch *stretch = &pass->stretches[pass->stretch_count++];
    *stretch = (struct stretch){.pass = pass,
                                .begin = begin,
                                .end = end,
                                .wave = begin ? block->steps[begin - 1].wave + 1 : 0,
                                .work = {pass->run->s, budgets_of(pass->run->s)}};
    return stretch;
}

static struct error *describe_if_due(struct stretch *stretch, const struct step *step)
{
    bool due = step_result_wave(step) == stretch->wave && !(step->task.op->launch && !step->task.readers);
    return due ? slot_describe(stretch->pass, step) : NULL;
}

static struct error *submit_if_due(struct stretch *stretch, const struct step *step)
{
    if (step->task.op->launch && step->wave == stretch->wave)
        return slot_launch(stretch->pass, step, &stretch->work);
    return step_result_wave(step) == stretch->wave ? slot_submit(stretch->pass, step, &stretch->work) : NULL;
}

static struct error *open_task(struct stretch *stretch, const struct step *step)
{
    return slot_open(stretch->pass, step, &stretch->work);
}

static struct error *each_task(struct stretch *stretch,
                               struct error *(*act)(struct stretch *, const struct step *))
{
    const struct step *steps = stretch->pass->block->steps;
    struct error *error = NULL;
    for (size_t i = stretch->begin; !error && i < stretch->end; i++) {
        const struct slot *slot = &stretch->pass->slots[i];
        error = slot->is_left_out ? NULL : slot_blame(slot, &stretch->work, act(stretch, &steps[i]));
    }
    return error;
}

struct error *stretch_open(struct stretch *stretch)
{
    return each_task(stretch, open_task);
}

uint64_t stretch_shares(const struct stretch *stretch, bool all_left)
{
    const struct step *steps = stretch->pass->block->steps;
    uint64_t shares = 0;
    for (size_t i = stretch->begin; i < stretch->end; i++)
        if (all_left ? steps[i].wave >= stretch->wave : steps[i].wave == stretch->wave)
            shares |= steps[i].task.shares;
    return shares;
}

clsched_future *stretch_poll_launched(const struct stretch *stretch, bool *failed)
{
    const struct work *work = &stretch->work;
    for (size_t i = stretch->begin; i < stretch->end; i++) {
        const struct step *step = &stretch->pass->block->steps[i];
        const struct slot *slot = &stretch->pass->slots[i];
        if (step->wave == stretch->wave || step_result_wave(step) != stretch->wave)
            continue;
        *failed |= slot->call.client.failed;
        for (size_t at = work->ended; at < work->tasks.count; at++) {
            const struct watch *task = &work->tasks.at[at];
            int status = task->client == &slot->call.client ? clsched_future_poll(task->future) : 0;
            if (status == CLSCHED_PENDING)
                return task->future;
            *failed |= status != 0;
        }
    }
    return NULL;
}

struct error *stretch_submit(struct stretch *stretch)
{
    struct pass *pass = stretch->pass;
    const struct block *block = pass->block;
    for (size_t i = 0; i < stretch->begin; i++)
        if (block->steps[i].task.last_use < block->steps + stretch->begin)
            slot_release_result(&pass->slots[i]);
    struct error *error = each_task(stretch, describe_if_due);
    if (!error)
        error = each_task(stretch, submit_if_due);
    if (!error)
        error = slot_blame(NULL, &stretch->work, sweep_all(&stretch->work, &stretch->work.sinks));
    sinks_free(&stretch->work.sinks);
    int last_wave = stretch_is_last(stretch) ? block->last_wave : block->steps[stretch->end].wave - 1;
    stretch->started = true;
    stretch->submitted = ++stretch->wave > last_wave;
    return error;
}

void stretch_leave_out(struct stretch *stretch)
{
    struct pass *pass = stretch->pass;
    stretch->submitted = pass->lacks_arrays = true;
    for (size_t i = stretch->begin; i < pass->block->count; i++)
        if (!pass->slots[i].submitted)
            stretch->spoiled = step_outermost(stretch->spoiled, pass->block->steps[i].changes);
}

clsched_future *stretch_poll(struct stretch *stretch, struct error **error)
{
    struct work *work = &stretch->work;
    clsched_future *first = work_poll(work);
    *error = slot_blame(NULL, work, error_retain(work->failure));
    for (size_t i = stretch->begin; work->failure && i < stretch->end; i++)
        if (stretch->pass->slots[i].call.client.failed)
            stretch->spoiled = step_outermost(stretch->spoiled, stretch->pass->block->steps[i].changes);
    if (!first)
        return NULL;
    /* The last task of a stretch mostly ends last too, so waiting for it wakes the caller once. */
    clsched_future *last = work->tasks.at[work->tasks.count - 1].future;
    return last != first && clsched_future_poll(last) == CLSCHED_PENDING ? last : first;
}

struct error *pass_settle(struct pass *pass)
{
    const struct block *block = pass->block;
    /* A failed item is no failure of the tasks outside the loops. */
    bool whole = !pass_is_abandoned(pass) && !(pass->outer && pass->inner_failed);
    struct error *error = NULL;
    for (size_t i = 0; i < block->count; i++) {
        struct slot *slot = &pass->slots[i];
        slot_release_result(slot);
        if (slot->begun && slot->op->settle)
            error_keep_first(
                &error, step_blame(&block->steps[i], slot->values,
                                   slot->op->settle(&slot->call, (whole || i < pass->kept_steps) && !error)));
        if (!error && slot->call.memo)
            error = pass_keep_memo(pass, slot->step, slot->call.memo, slot->call.memo_size);
    }
    for (size_t i = 0; i < block->sharers.count; i++) {
        const struct step *step = block->sharers.at[i];
        if (pass->shared[i] && step->task.op->finish)
            error_keep_first(&error, step_blame(step, step->task.values,
                                                step->task.op->finish(
                                                    pass->shared[i], (whole || pass->kept_steps) && !error)));
    }
    return error;
}

void pass_free(struct pass *pass)
{
    for (size_t i = 0; pass->slots && i < pass->block->count; i++) {
        struct slot *slot = &pass->slots[i];
        task_unbind(&pass->block->steps[i].task, slot->values);
        free(slot->inputs);
        free(slot->call.memo);
    }
    for (size_t i = 0; i < pass->stretch_count; i++)
        work_free(&pass->stretches[i].work);
    free(pass->slots);
    free(pass->shared);
    free(pass->rows.at);
    error_release(pass->help_failure);
    free(pass);
}

bool task_inputs_known(struct pass *pass, const struct task *task)
{
    VEC_EACH (input, &task->inputs)
        if (!slot_of(pass, *input)->result.layout.rank)
            return false;
    return true;
}

void pass_discard(struct pass *pass)
{
    pass->dropped = true;
    error_release(pass_settle(pass));
    pass_free(pass);
}
