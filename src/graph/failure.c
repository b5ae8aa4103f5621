/* A failure gives up only what comes after it in serial order. */
#include "graph/run.h"
#include "graph/slot.h"

#include <stdlib.h>

static void stop_expanding(struct run *run, const struct pass *within)
{
    for (struct pass *pass = run->expanding; pass && pass_is_within(pass, within); pass = pass->outer)
        pass->dropped = true;
}

void run_stop_from(struct run *run, struct stretch *first)
{
    stop_expanding(run, NULL);
    for (struct stretch *stretch = first; stretch; stretch = stretch_at(stretch->link.next)) {
        /* One that is submitted may still end whole. Its outputs then exist, so its item counts as done. */
        stretch->pass->dropped |= !stretch->submitted;
        work_cancel(&stretch->work);
    }
}

void run_give_up(struct run *run, struct stretch *first, struct error *error)
{
    if (!run->is_given_up)
        report_failure(&run->graph->reporter, NULL, error_retain(error));
    error_release(error);
    run->is_given_up = run->root->dropped = true;
    run_stop_from(run, first);
}

/* The loops of a failed item leave no rows, however far they came. */
static void drop_rest(struct run *run, const struct stretch *failed, const struct pass *within)
{
    stop_expanding(run, within);
    for (struct stretch *later = stretch_at(failed->link.next); later && pass_is_within(later->pass, within);
         later = stretch_at(later->link.next)) {
        later->pass->dropped = true;
        work_cancel(&later->work);
    }
}

/* Each such round has fewer devices or less memory than the last, so they come to an end. */
static bool is_worth_another_round(const struct run *run, const struct error *error)
{
    return error->status == CLSCHED_DEVICE_CHANGED &&
           clsched_get_stats(run->shared.s).device_changes > run->device_changes;
}

/* The items that are under way may still end. No more are started, and the tables are left to the next round.
 */
static void cut_short(struct run *run, struct stretch *stretch, const struct error *cause)
{
    if (!run->is_cut_short)
        report_note(&run->graph->reporter, "%s; what that cut short is done again", cause->message);
    run->is_cut_short = run->root->dropped = true;
    stop_expanding(run, NULL);
    struct pass *item = stretch->pass;
    for (item->dropped = true; item->block->depth > 1; item = item->outer)
        item->outer->dropped = true;
    if (!item->outer || graph_carries_state(run->graph))
        run_stop_from(run, stretch);
    work_cancel(&stretch->work);
    drop_rest(run, stretch, item);
}

/* Whether the items after this one would fail in the same way. An input that informs is shared by all of them
 * if it comes from outside the loops, and what is wrong with it is invalid, where an item's own data has
 * failed. */
static bool hits_all(const struct stretch *stretch, const struct error *error)
{
    if (error->status == CLSCHED_DISK_FULL || error->status == CLSCHED_NO_DEVICE)
        return true;
    const struct client *culprit = stretch->work.culprit;
    const struct task *task = culprit ? &CONTAINER_OF(culprit, struct slot, call.client)->step->task : NULL;
    bool is_shared = task && task->op->informs && !task->varies && error->status == CLSCHED_INVALID;
    for (size_t i = 0; is_shared && i < task->inputs.count; i++)
        is_shared = !(task->op->informs >> i & 1) || !task->inputs.at[i]->block->outer;
    return is_shared;
}

void run_fail(struct run *run, struct stretch *stretch, struct error *error)
{
    struct pass *pass = stretch->pass;
    pass->dropped |= error && stretch->work.cancelled;
    if (!error || pass_is_abandoned(pass)) {
        error_release(error);
        return;
    }
    if (pass->turn.offer) {
        pass->failed = true;
        pass->help_failure = error;
        return;
    }
    if (is_worth_another_round(run, error)) {
        cut_short(run, stretch, error);
        error_release(error);
        return;
    }
    pass->failed = true;
    bool is_general = hits_all(stretch, error);
    char *item = scope_label(&pass->scope);
    report_failure(&run->graph->reporter, item, error);
    free(item);
    if (is_general && pass->outer && !run->is_given_up && run->graph->totals.items > 1)
        report_note(&run->graph->reporter, "that would hit every item, so the run stops");

    if (pass->outer && !run->graph->options.fail_fast && !is_general) {
        stretch->spoiled = step_outermost(stretch->spoiled, block_changes_from(pass->block, stretch->end));
        drop_rest(run, stretch, pass);
        return;
    }
    run->is_given_up = run->root->dropped = true;
    run_stop_from(run, stretch);
}

void run_give_up_spoiled(struct run *run, const struct stretch *stretch)
{
    const struct step *array = stretch->spoiled;
    struct pass *owner = stretch->pass;
    size_t loop = 0;
    /* What is given up may itself have changed an array further out. */
    while (owner->block != array->block) {
        const struct step *step = block_loop(owner->block);
        owner = owner->outer;
        loop = (size_t)(step - owner->block->steps);
        array = step_outermost(array, block_changes_from(owner->block, loop));
    }
    if (!owner->outer && !pass_is_abandoned(owner))
        owner->kept_steps = loop;
    drop_rest(run, stretch, owner);

    char *item = scope_label(&stretch->pass->scope), *within = scope_label(&owner->scope);
    report_note(&run->graph->reporter, "'%s' is incomplete without %s, so the rest of %s is given up",
                array->task.id, item ? item : "a pass", within ? within : "the run");
    free(within);
    free(item);
}
