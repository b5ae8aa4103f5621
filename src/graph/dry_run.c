/* A dry run: goes through the passes in serial order as a run does, but its tasks only go into accounts. The
 * exception is a PSF, which is made because its values decide the tiles. */
#include "graph/graph.h"
#include "graph/slot.h"

#include "array/sweep.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct largest {
    size_t bytes;
    const struct step *step;
};

struct dry_run {
    clsched_graph *graph;
    struct op_run shared;
    struct largest host, device;
    size_t disk;
    bool incomplete; /* some task's inputs are known only once a program has run */
};

/* Consumes the text, which is NULL if there was no memory for it. */
static void say(const struct dry_run *dry, char *text)
{
    if (text)
        report_plan(&dry->graph->reporter, text);
    else
        report_refusal(&dry->graph->reporter, error_no_memory());
    free(text);
}

/* "in 4 tiles of 16x64x64, with a halo of 8, 4, 4". NULL when there is no memory. */
static char *tiles_text(const struct account *account)
{
    size_t times = MAX(account->sweeps, 1), tiles = divide_up(account->tiles, times);
    if (tiles <= 1)
        return text_format("in 1 tile");
    char again[40] = "";
    if (times > 1)
        snprintf(again, sizeof again, ", %zu times over", times);
    struct layout_text tile = layout_text(&account->tile);
    return text_format("in %zu tiles of %.*s%s%s%s", tiles, (int)strcspn(tile.text, " "), tile.text,
                       *account->note ? ", " : "", account->note, again);
}

static void say_task(const struct dry_run *dry, const struct pass *pass, const struct slot *slot, size_t disk)
{
    const struct account *account = slot->call.client.account;
    const struct layout *layout = &slot->result.layout;
    const char *id = slot->call.id, *indent = pass->outer ? "  " : "";
    char *head = text_format("%s%s%s%s", indent, slot->op->name, id ? " " : "", id ? id : "");
    char *tiles = tiles_text(account);
    struct size_text need = size_text(MAX(account->host, account->device));
    bool is_tiled = account->tiles > 1;
    if (!head || !tiles)
        say(dry, NULL);
    else if (!slot->submitted || slot->op->launch)
        say(dry, text_format("%s: known only once a program has run", head));
    else if (layout->rank && !account->tiles && !account->host && !account->device)
        say(dry,
            text_format("%s: %s, made as part of the tasks that read it", head, layout_text(layout).text));
    else if (layout->rank && !slot->op->reduces)
        say(dry, text_format("%s: %s %s; needs %s", head, layout_text(layout).text, tiles, need.text));
    else
        say(dry, text_format("%s: %s%sneeds %s%s%s", head, is_tiled ? tiles : "", is_tiled ? "; " : "",
                             need.text, disk ? ", writes " : "", disk ? size_text(disk).text : ""));
    free(tiles);
    free(head);
}

static struct error *weigh(const struct dry_run *dry, struct largest *largest, const struct step *step,
                           size_t bytes)
{
    if (bytes > largest->bytes)
        *largest = (struct largest){bytes, step};
    return budgets_check(budgets_of(dry->shared.s), largest == &dry->device, (struct room){bytes},
                         "it has a task");
}

static bool is_made(const struct slot *slot)
{
    bool made = slot->step->task.informs && !slot->op->verify && !slot->op->launch;
    for (int i = 0; i < slot->call.input_count && made; i++)
        made = slot->inputs[i]->array && !slot->inputs[i]->array->unmade;
    return made;
}

static struct error *make_task(struct pass *pass, const struct slot *slot)
{
    struct work work = {pass->run->s, budgets_of(pass->run->s)};
    struct error *error = slot_submit(pass, slot->step, &work);
    if (!error)
        error = sweep_all(&work, &work.sinks);
    error_keep_first(&error, work_wait(&work));
    error = slot_blame(slot, &work, error);
    sinks_free(&work.sinks);
    work_free(&work);
    return error;
}

static struct error *try_task(struct stretch *stretch, const struct step *step, struct account *account)
{
    struct pass *pass = stretch->pass;
    struct slot *slot = slot_of(pass, step);
    struct error *error = slot_bind(pass, step);
    slot->call.client.account = account;
    if (!error && slot->op->open) {
        slot->begun = true;
        error = slot->op->open(&slot->call);
    }
    if (error || !task_inputs_known(pass, &step->task))
        return slot_blame(slot, &stretch->work, error);
    if (slot->op->launch)
        return slot_blame(slot, &stretch->work, slot_launch(pass, step, &stretch->work));
    if (!(error = slot_describe(pass, step)) && is_made(slot))
        return make_task(pass, slot);
    return slot_blame(slot, &stretch->work, error ? error : slot_submit(pass, step, &stretch->work));
}

/* `times` is how many passes this one stands for. */
static struct error *sum_up(struct dry_run *dry, const struct pass *pass, const struct slot *slot,
                            size_t times)
{
    const struct account *account = slot->call.client.account;
    size_t disk = slot->submitted && slot->op->disk ? slot->op->disk(&slot->call).about : 0;
    say_task(dry, pass, slot, disk);
    dry->incomplete |= !slot->submitted;
    dry->disk = saturating_add(dry->disk, saturating_multiply(disk, times));
    struct error *error = weigh(dry, &dry->host, slot->step, account->host);
    error_keep_first(&error, weigh(dry, &dry->device, slot->step, account->device));
    return step_blame(slot->step, slot->values, error);
}

static struct error *try_stretch(struct dry_run *dry, struct stretch *stretch, struct account *accounts,
                                 size_t times)
{
    const struct block *block = stretch->pass->block;
    struct work *work = &stretch->work;
    struct error *error = NULL;
    work->dry = true;
    int last_wave = stretch_is_last(stretch) ? block->last_wave : block->steps[stretch->end].wave - 1;
    for (; stretch->wave <= last_wave && !error; stretch->wave++) {
        for (size_t i = stretch->begin; i < stretch->end && !error; i++)
            if (block->steps[i].wave == stretch->wave)
                error = try_task(stretch, &block->steps[i], &accounts[i]);
        if (!error)
            error = slot_blame(NULL, work, sweep_all(work, &work->sinks));
        sinks_free(&work->sinks);
    }
    for (size_t i = stretch->begin; i < stretch->end && !error; i++)
        error = sum_up(dry, stretch->pass, &stretch->pass->slots[i], times);
    return error;
}

static bool try_block(struct dry_run *dry, struct pass *outer, const struct block *block,
                      const struct scope *scope, size_t times);

static bool try_loop(struct dry_run *dry, struct pass *outer, const struct step *step, size_t times)
{
    clsched_graph *graph = dry->graph;
    struct passes passes;
    struct error *error = passes_find(&passes, step, &outer->scope, &graph->listings, &graph->reporter);
    bool whole = !error;
    report_failure(&graph->reporter, NULL, error);
    uint64_t alike = passes_are_alike(&passes, step) ? MAX(passes.count, 1) : 1;
    for (uint64_t i = 0; i < passes.count; i += alike) {
        if (!outer->outer && alike == 1 && !graph_item_is_due(graph, step, i)) {
            graph->totals.resumed += duties_own(graph, step, i);
            continue;
        }
        struct scope scope = passes_scope(&passes, &outer->scope, i);
        char *label = scope_label(&scope);
        say(dry, !label       ? NULL
                 : alike == 1 ? text_format("%s:", label)
                              : text_format("%s, and %" PRIu64 " more like it:", label, alike - 1));
        free(label);
        bool passed = try_block(dry, outer, &step->loop.body, &scope, saturating_multiply(times, alike));
        if (!outer->outer)
            *(passed ? &graph->totals.done : &graph->totals.failed) +=
                alike == 1 ? 1 : graph->rolls[step - graph->program.steps].own_count;
        whole &= passed;
    }
    return whole;
}

/* Whether the pass would succeed, as far as can be told. */
static bool try_block(struct dry_run *dry, struct pass *outer, const struct block *block,
                      const struct scope *scope, size_t times)
{
    struct pass *pass = pass_new(outer, block, scope, &dry->shared);
    struct account *accounts = calloc(block->count + 1, sizeof *accounts);
    struct error *error = pass && accounts ? NULL : error_no_memory();
    bool whole = true;
    for (bool more = !error; more;) {
        struct stretch *stretch = pass_next_stretch(pass);
        error = try_stretch(dry, stretch, accounts, times);
        more = !error && !stretch_is_last(stretch);
        if (more)
            whole &= try_loop(dry, pass, &block->steps[stretch->end], times);
    }
    whole &= !error;
    char *item = scope_label(scope);
    report_failure(&dry->graph->reporter, item, error);
    free(item);
    if (pass)
        pass_discard(pass);
    free(accounts);
    return whole;
}

static void say_largest(const struct dry_run *dry, const struct largest *largest, size_t budget,
                        const char *place)
{
    if (largest->step)
        say(dry, text_format("The largest task on %s, the %s on line %zu, needs %s of a budget of %s.", place,
                             largest->step->task.op->name, largest->step->node->start.line + 1,
                             size_text(largest->bytes).text, size_text(budget).text));
}

void graph_dry_run(clsched_graph *graph, clsched *s)
{
    struct dry_run dry = {graph, {s, .overwrite = graph->options.overwrite}};
    if (!budgets_of(s)) {
        report_refusal(&graph->reporter, error_no_memory());
        return;
    }
    struct scope scope = graph_scope(graph);
    bool whole =
        graph->whole.is_done || !graph->totals.items || try_block(&dry, NULL, &graph->program, &scope, 1);
    if (!graph->program.loop_count)
        *(graph->whole.is_done ? &graph->totals.resumed
          : whole              ? &graph->totals.done
                               : &graph->totals.failed) = graph->totals.items;
    /* A PSF may still be being prepared. */
    clsched_wait(s);
    table_clear(&dry.shared.lanes, NULL);
    if (graph->totals.resumed)
        say(&dry, text_format("Done by an earlier run: %" PRIu64 " of the items.", graph->totals.resumed));
    say_largest(&dry, &dry.host, clsched_get_stats(s).host_budget, "the host");
    say_largest(&dry, &dry.device, budgets_of(s)->device.total, "a device");
    say(&dry, text_format("The outputs need about %s of disk, uncompressed%s.", size_text(dry.disk).text,
                          dry.incomplete ? ", without those that depend on a program's output" : ""));
}
