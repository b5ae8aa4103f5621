#include "graph/arrange.h"

#include "base/table.h"

#include <limits.h>
#include <string.h>

/* Arrays take the low bits of a mask, and lanes the high ones. Two that share a bit only lose overlap. */
enum { ARRAY_BITS = 32, LANE_BITS = 32, ALL_BITS = ARRAY_BITS + LANE_BITS };

static void mark_informing(struct step *step)
{
    if (step->task.informs)
        return;
    step->task.informs = true;
    VEC_EACH (input, &step->task.inputs)
        mark_informing(*input);
}

static void mark_changes(struct block *block, unsigned *changed_count)
{
    BLOCK_EACH (step, block) {
        const struct task *task = &step->task;
        for (size_t i = 0; i < task->inputs.count; i++) {
            struct step *maker = task->inputs.at[i];
            maker->task.readers += maker->task.reader != step;
            maker->task.reader = step;
            maker->task.is_wanted_whole |=
                task->op->needs_whole && task->op->needs_whole(task->values, (int)i);
            if (i < CHAR_BIT * sizeof task->op->informs && task->op->informs >> i & 1)
                mark_informing(maker);
            if (!task_changes(task, i))
                continue;
            if (!maker->task.changed_bit)
                maker->task.changed_bit = (uint64_t)1 << (*changed_count)++ % ARRAY_BITS;
            step->changes = step_outermost(step->changes, maker->block == block ? NULL : maker);
        }
        mark_changes(&step->loop.body, changed_count);
        if (step->loop.body.changes && step->loop.body.changes->block != block)
            step->changes = step->loop.body.changes;
        block->changes = step_outermost(block->changes, step->changes);
    }
}

static uint64_t lane_bit(const struct step *step)
{
    const struct task *task = &step->task;
    const char *library = task_library(task);
    uint64_t key =
        library ? hash_bytes(library, strlen(library)) : step->node->start.line + step->node->start.column;
    return (uint64_t)task_is_ordered(task) << (ARRAY_BITS + key % LANE_BITS);
}

/* `latest` is the last wave so far in which each bit's array or lane is used. */
static void place_task(struct step *step, int first_wave, int latest[ALL_BITS])
{
    struct task *task = &step->task;
    uint64_t uses = task->shares = lane_bit(step);
    step->wave = first_wave;
    for (size_t i = 0; i < task->inputs.count; i++) {
        const struct step *maker = task->inputs.at[i];
        uses |= maker->task.changed_bit;
        if (maker->block == step->block)
            step->wave = MAX(step->wave, step_result_wave(maker) + maker->task.op->reduces);
        else
            task->shares |= maker->task.changed_bit;
    }
    for (int bit = 0; bit < ALL_BITS; bit++)
        if (uses >> bit & 1)
            step->wave = MAX(step->wave, latest[bit]);
    for (int bit = 0; bit < ALL_BITS; bit++)
        if (uses >> bit & 1)
            latest[bit] = step->wave;
}

static void place_steps(struct block *block)
{
    int latest[ALL_BITS] = {0}, first_wave = 0;
    BLOCK_EACH (step, block) {
        if (step->is_loop) {
            step->wave = block->last_wave + 1;
            first_wave = block->last_wave = step->wave + 1;
        } else {
            place_task(step, first_wave, latest);
            block->last_wave = MAX(block->last_wave, step_result_wave(step));
        }
    }
}

/* With only its like between the two, nothing can change an input, which would then have to be copied. */
static bool may_fuse(const struct step *step)
{
    const struct task *task = &step->task;
    if (task->readers != 1 || !task->op->fuses || task->reader->block != step->block ||
        task->reader->wave != step->wave)
        return false;
    const struct step *next = step;
    while (next < task->reader && next[1].task.op == task->op)
        next++;
    return next == task->reader;
}

/* The step of the maker's block after which `reader` no longer needs the array. */
static const struct step *user_of(const struct step *maker, const struct step *reader)
{
    while (reader->block != maker->block)
        reader = block_loop(reader->block);
    return reader;
}

static void arrange_block(struct block *block)
{
    place_steps(block);
    for (size_t i = 0; i < block->count; i++) {
        block->steps[i].task.last_use = &block->steps[i];
        block->steps[i].task.may_fuse = may_fuse(&block->steps[i]);
    }
    BLOCK_EACH (step, block) {
        VEC_EACH (maker, &step->task.inputs) {
            const struct step *user = user_of(*maker, step), **last = &(*maker)->task.last_use;
            if (user->wave > (*last)->wave || (user->wave == (*last)->wave && user > *last))
                *last = user;
        }
        arrange_block(&step->loop.body);
    }
}

void arrange_program(struct block *program)
{
    mark_changes(program, &(unsigned){0});
    arrange_block(program);
}
