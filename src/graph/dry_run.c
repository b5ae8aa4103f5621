/* A dry run: goes through the passes in serial order, opening headers and describing, and submits nothing. */
#include "graph/graph.h"
#include "graph/slot.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

struct largest {
    size_t bytes;
    const struct step *step;
};

struct dry_run {
    clsched_graph *graph;
    struct op_run shared;
    size_t host_budget, device_budget;
    size_t fallback_budget; /* of any device, since one in reserve takes what the others cannot */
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

static void say_task(const struct dry_run *dry, const struct pass *pass, const struct slot *slot,
                     const struct footprint *footprint)
{
    const struct layout *layout = &slot->array.layout;
    const char *id = slot->call.id, *indent = pass->outer ? "  " : "";
    char *head = text_format("%s%s%s%s", indent, slot->op->name, id ? " " : "", id ? id : "");
    if (!head)
        say(dry, NULL);
    else if (!footprint)
        say(dry, text_format("%s: known only once a program has run", head));
    else if (layout->rank)
        say(dry, text_format("%s: %s in 1 tile; needs %s", head, layout_text(layout).text,
                             size_text(MAX(footprint->host, footprint->device)).text));
    else
        say(dry,
            text_format("%s: needs %s%s%s", head, size_text(MAX(footprint->host, footprint->device)).text,
                        footprint->disk ? ", writes " : "",
                        footprint->disk ? size_text(footprint->disk).text : ""));
    free(head);
}

static struct footprint measure(const struct slot *slot)
{
    size_t bytes = slot->array.layout.rank ? layout_bytes(&slot->array.layout) : 0;
    for (int i = 0; i < slot->call.input_count; i++)
        bytes = saturating_add(bytes, layout_bytes(&slot->inputs[i]->layout));
    struct footprint footprint = {.host = slot->op->on_device ? 0 : bytes,
                                  .device = slot->op->on_device ? bytes : 0};
    if (slot->op->measure)
        slot->op->measure(&slot->call, &footprint);
    return footprint;
}

static struct error *weigh(struct largest *largest, const struct step *step, size_t bytes, size_t budget,
                           const char *place)
{
    if (bytes > largest->bytes)
        *largest = (struct largest){bytes, step};
    if (bytes <= budget)
        return NULL;
    return error_new(CLSCHED_NO_MEMORY, "needs %s on %s, where the budget is %s", size_text(bytes).text,
                     place, size_text(budget).text);
}

/* `times` is how many passes this one stands for. */
static struct error *try_task(struct dry_run *dry, struct pass *pass, const struct step *step, size_t times)
{
    struct slot *slot = slot_of(pass, step);
    struct error *error = slot_bind(pass, step);
    if (!error && slot->op->open) {
        slot->begun = true;
        error = slot->op->open(&slot->call);
    }
    bool known = task_inputs_known(pass, &step->task);
    if (!error && known && !slot->op->launch)
        error = slot_describe(pass, step);
    if (error)
        return error;
    struct footprint footprint = known ? measure(slot) : (struct footprint){0};
    say_task(dry, pass, slot, known && !slot->op->launch ? &footprint : NULL);
    dry->incomplete |= !known;
    dry->disk = saturating_add(dry->disk, saturating_multiply(footprint.disk, times));
    error = weigh(&dry->host, step, footprint.host, dry->host_budget, "the host");
    error_keep_first(&error, weigh(&dry->device, step, footprint.device, dry->fallback_budget, "a device"));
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
        struct scope scope = passes_scope(&passes, &outer->scope, i);
        char *label = scope_label(&scope);
        say(dry, !label       ? NULL
                 : alike == 1 ? text_format("%s:", label)
                              : text_format("%s, and %" PRIu64 " more like it:", label, alike - 1));
        free(label);
        bool passed = try_block(dry, outer, &step->loop.body, &scope, saturating_multiply(times, alike));
        if (!outer->outer)
            *(passed ? &graph->totals.done : &graph->totals.failed) += alike;
        whole &= passed;
    }
    return whole;
}

/* Whether the pass would succeed, as far as can be told. */
static bool try_block(struct dry_run *dry, struct pass *outer, const struct block *block,
                      const struct scope *scope, size_t times)
{
    struct pass *pass = pass_new(outer, block, scope, &dry->shared);
    struct error *error = pass ? NULL : error_no_memory();
    bool whole = true;
    for (size_t i = 0; pass && !error && i < block->count; i++) {
        const struct step *step = &block->steps[i];
        if (step->is_loop)
            whole &= try_loop(dry, pass, step, times);
        else
            error = try_task(dry, pass, step, times);
        error = step_blame(step, pass->slots[i].values, error);
    }
    whole &= !error;
    char *item = scope_label(scope);
    report_failure(&dry->graph->reporter, item, error);
    free(item);
    if (pass)
        pass_discard(pass);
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
    clsched_stats stats = clsched_get_stats(s);
    struct dry_run dry = {graph, {.s = s, .overwrite = graph->options.overwrite}, stats.host_budget};
    for (int i = 0; i < stats.devices; i++) {
        clsched_device_stats device = clsched_get_device_stats(s, i);
        size_t budget = device.budget ? device.budget : stats.host_budget;
        dry.fallback_budget = MAX(dry.fallback_budget, budget);
        dry.device_budget = MAX(dry.device_budget, device.reserve ? 0 : budget);
    }
    struct scope scope = graph_scope(graph);
    bool whole = try_block(&dry, NULL, &graph->program, &scope, 1);
    if (!graph->program.loop_count)
        *(whole ? &graph->totals.done : &graph->totals.failed) = 1;
    say_largest(&dry, &dry.host, dry.host_budget, "the host");
    say_largest(&dry, &dry.device, dry.device_budget, "a device");
    say(&dry, text_format("The outputs need about %s of disk, uncompressed%s.", size_text(dry.disk).text,
                          dry.incomplete ? ", without those that depend on a program's output" : ""));
}
