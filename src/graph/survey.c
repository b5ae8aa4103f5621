#include "graph/graph.h"

#include "array/identity.h"
#include "base/text.h"
#include "graph/claims.h"
#include "io/io.h"

#include <stdlib.h>
#include <string.h>

/* The survey takes time and memory for each pass that it goes through, and time for each task of those. */
enum { PASS_LIMIT = 10000000, VISIT_LIMIT = 100000000 };

struct survey {
    clsched_graph *graph;
    struct claims claims;
    uint64_t pass_count, pass_at[NODE_DEPTH_LIMIT]; /* a number for the current pass at each depth */
    double passes, visits;                          /* of the loops that have been entered */
    double ahead; /* the passes that the innermost loop is sure to make in all */

    bool is_ours; /* the item, or the tasks outside the loops, belong to this shard */

    struct printer printer;
    uint64_t *prints;           /* of the arrays outside the loops, by step */
    uint64_t print;             /* of the item so far, */
    VEC(struct record) outputs; /* and its outputs as they are now; those that are absent are zeroed */
};

/* A fault would recur in most passes, so the first ends the survey. */
static bool going(const struct survey *survey)
{
    return !survey->graph->reporter.first;
}

static struct roll *roll_of(const struct survey *survey, const struct step *step)
{
    const struct block *program = &survey->graph->program;
    return &survey->graph->rolls[program->loop_count ? (size_t)(step_outermost_loop(step) - program->steps)
                                                     : program->count];
}

/* Sets whether a file that is there may be replaced. */
static struct error *note_output(struct survey *survey, const struct step *step, const char *path,
                                 bool *may_replace)
{
    const clsched_graph_options *options = &survey->graph->options;
    struct journal *journal = &survey->graph->journal;
    /* Whichever shard ends last writes a table of dealt items. */
    bool is_common =
        options->shard.count > 1 && task_gathers_all(&step->task) && roll_of(survey, step)->is_dealt;
    *may_replace = options->overwrite || !(survey->is_ours || is_common);
    if (!journal->place.folder || !(survey->is_ours || is_common))
        return NULL;
    struct record file = {RECORD_OUTPUT, .name = place_name(&journal->place, path)};
    bool exists =
        (options->resume || options->overwrite) && record_examine(&file, path, -1, path, &(uint64_t){0});
    bool is_ours = exists && history_owns(&journal->history, &file);
    *may_replace |= is_ours;
    bool of_item = step->block->outer ? !task_gathers_all(&step->task) : !survey->graph->program.loop_count;
    bool noted = !(options->resume && of_item) || VEC_PUSH(&survey->outputs, file);
    bool is_changed = is_ours && history_finds_changed(&journal->history, &file);
    file.stamp = 0;
    if (exists && options->overwrite && (!is_ours || is_changed))
        noted &= VEC_PUSH(&journal->intentions.records, file);
    else if (is_changed)
        noted &= !text_list_push(&journal->intentions.changed, strdup(path));
    return !noted      ? error_no_memory()
           : is_common ? intentions_add_folder(&journal->intentions, path)
                       : intentions_add(&journal->intentions, &journal->place, path);
}

static struct error *claim_for_task(struct survey *survey, const struct step *step, const struct scope *scope,
                                    const char *path)
{
    roll_of(survey, step)->has_tiles |= survey->graph->options.rank.count > 1 && io_writes_folder(path);
    char *item = scope_label(scope);
    char *label = item ? text_format("for %s", item) : text_format("on line %zu", step->node->start.line + 1);
    struct writer writer = {label, step->task.op->gathers ? step : NULL,
                            survey->pass_at[step->task.shared_depth]};
    struct error *error = label ? note_output(survey, step, path, &writer.may_replace) : error_no_memory();
    if (!error)
        error = claim_output(&survey->claims, path, &writer);
    free(item);
    free(label);
    return error;
}

/* An array outside the loops takes on the fingerprint of each task that makes or changes it. */
static void add_to_prints(struct survey *survey, const struct step *step, const struct value *values,
                          const struct scope *scope)
{
    const struct task *task = &step->task;
    const struct step *outside = survey->graph->program.steps;
    uint64_t print = print_task(&survey->printer, IDENTITY_START, task, values, scope);
    VEC_EACH (input, &task->inputs)
        if (!(*input)->block->outer)
            print = identity_with_other(print, survey->prints[*input - outside]);
    for (size_t i = 0; i < task->inputs.count; i++)
        if (!task->inputs.at[i]->block->outer && task_changes(task, i))
            survey->prints[task->inputs.at[i] - outside] = step->block->outer ? IDENTITY_UNKNOWN : print;
    if (!step->block->outer)
        survey->prints[step - outside] = print;
    survey->print = identity_with_other(survey->print, print);
}

static void survey_task(struct survey *survey, const struct step *step, const struct scope *scope)
{
    const struct task *task = &step->task;
    struct reporter *reporter = &survey->graph->reporter;
    struct value *values;
    int param;
    struct error *error = task_bind(task, scope, &values, &param);
    report_at(reporter, task_position(step, param), error);
    for (int i = 0; going(survey) && i < task->param_count; i++) {
        enum param_type type = task->op->params[i].type;
        const char *path = values[i].text;
        if (path && type == PARAM_OUTPUT_PATH)
            report_refusal(reporter, claim_for_task(survey, step, scope, path));
        else if (path && param_is_path(&task->op->params[i]) &&
                 !(scope->path && strcmp(path, scope->path) == 0))
            report_refusal(reporter, claim_input(&survey->claims, path));
        for (char **word = values[i].words; word && *word && going(survey); word++)
            report_at(reporter, task_position(step, i), claims_check_word(&survey->claims, *word));
    }
    if (going(survey) && survey->graph->journal.place.folder)
        add_to_prints(survey, step, values, scope);
    task_unbind(task, values);
}

static struct entry end_item(struct survey *survey)
{
    const struct history *history = &survey->graph->journal.history;
    struct entry entry = {survey->graph->journal.place.folder ? survey->print : IDENTITY_UNKNOWN};
    entry.is_done = history_item(history, entry.print);
    VEC_EACH (file, &survey->outputs)
        entry.is_done &= history_vouches(history, file, entry.print);
    survey->outputs.count = 0;
    return entry;
}

enum order { ORDER_NONE, ORDER_OF_EFFECTS, ORDER_WITH_STATE };

/* A function or program that is called in order may keep state of its own. It is taken to in a `repeat`, and
 * where its library is called again after the loop. A program is ordered only if the user asks, for what it
 * does outside. */
static enum order order_in(const struct block *block, const struct step *loop)
{
    enum order most = ORDER_NONE;
    size_t after = (size_t)(loop - loop->block->steps) + 1;
    BLOCK_EACH (step, block) {
        const char *library = task_library(&step->task);
        enum order own =
            step->is_loop                   ? order_in(&step->loop.body, loop)
            : !task_is_ordered(&step->task) ? ORDER_NONE
            : !loop->loop.patterns || (library && block_calls_library(loop->block, after, library))
                ? ORDER_WITH_STATE
            : library ? ORDER_NONE
                      : ORDER_OF_EFFECTS;
        most = MAX(most, own);
    }
    return most;
}

static struct roll *start_roll(struct survey *survey, const struct step *loop)
{
    clsched_graph *graph = survey->graph;
    struct roll *roll = &graph->rolls[loop - graph->program.steps];
    enum order order = loop->loop.body.changes ? ORDER_WITH_STATE : order_in(&loop->loop.body, loop);
    roll->carries_state = order == ORDER_WITH_STATE;
    roll->is_dealt = duties_are_divided(graph) && !order;
    size_t line = loop->node->start.line + 1;
    if (roll->carries_state && graph->options.resume)
        report_note(&graph->reporter,
                    "the loop on line %zu carries state from pass to pass, so it starts again from its first",
                    line);
    if (order && duties_are_divided(graph))
        report_note(&graph->reporter, "the loop on line %zu %s, so its items are not divided", line,
                    roll->carries_state ? "carries state from pass to pass" : "runs a program in order");
    return roll;
}

static void survey_block(struct survey *survey, const struct block *block, const struct scope *scope);

static void survey_pass(struct survey *survey, const struct block *body, const struct scope *scope)
{
    const char *name = scope->path ? scope->name : scope->step;
    survey->print = identity_with_text(survey->print, name);
    survey->graph->names_print = identity_with_text(survey->graph->names_print, name);
    if (scope->path)
        report_refusal(&survey->graph->reporter, claim_input(&survey->claims, scope->path));
    if (scope->path && survey->graph->journal.place.folder)
        survey->print = identity_with_file(survey->print, scope->path);
    survey_block(survey, body, scope);
}

/* Unless a loop varies, its passes within all those of the loops around it are known in the first. */
static struct error *count_passes(struct survey *survey, const struct loop *loop, double count)
{
    double ahead = survey->ahead = loop->varies ? count : count * survey->ahead;
    double steps = (double)loop->body.count;
    survey->passes += count;
    survey->visits += count * steps;
    bool many_passes = MAX(survey->passes, ahead) > PASS_LIMIT;
    if (!many_passes && MAX(survey->visits, ahead * steps) <= VISIT_LIMIT)
        return NULL;
    return INVALID("with this loop there are more %s to check than the limit of %d; run the work in parts",
                   many_passes ? "passes" : "tasks", many_passes ? PASS_LIMIT : VISIT_LIMIT);
}

static void count_items(clsched_graph *graph, struct roll *roll, uint64_t count)
{
    uint64_t index = (uint64_t)graph->options.shard.index,
             shards = (uint64_t)MAX(graph->options.shard.count, 1);
    roll->count = count;
    roll->own_count = roll->is_dealt ? count / shards + (index < count % shards) : index ? 0 : count;
    graph->totals.items += roll->own_count;
    graph->names_print = identity_with_number(graph->names_print, count);
}

static void survey_loop(struct survey *survey, const struct step *step, const struct scope *scope)
{
    clsched_graph *graph = survey->graph;
    struct passes passes;
    report_refusal(&graph->reporter, passes_find(&passes, step, scope, &graph->listings, &graph->reporter));
    struct roll *roll = scope->depth == 0 ? start_roll(survey, step) : NULL;
    uint64_t outer_print = survey->print;

    /* Two passes that are alike show any collision. */
    uint64_t count = passes_are_alike(&passes, step) ? MIN(passes.count, 2) : passes.count;
    double outer_ahead = survey->ahead;
    report_at(&graph->reporter, step->node->start, count_passes(survey, &step->loop, (double)count));
    for (uint64_t i = 0; i < count && going(survey); i++) {
        struct scope inner = passes_scope(&passes, scope, i);
        if (roll) {
            survey->print = roll->carries_state ? IDENTITY_UNKNOWN : IDENTITY_START;
            survey->is_ours = duties_own(graph, step, i);
        }
        survey_pass(survey, &step->loop.body, &inner);
        if (roll && !VEC_PUSH(&roll->entries, end_item(survey)))
            report_refusal(&graph->reporter, error_no_memory());
    }
    survey->ahead = outer_ahead;
    survey->print = roll ? outer_print : identity_with_number(survey->print, passes.count);
    if (roll) {
        roll->is_sampled = count == 2 && passes_are_alike(&passes, step);
        count_items(graph, roll, passes.count);
        survey->is_ours = duties_own(graph, NULL, 0);
    }
}

static void survey_block(struct survey *survey, const struct block *block, const struct scope *scope)
{
    survey->pass_at[block->depth] = survey->pass_count++;
    for (size_t i = 0; i < block->count && going(survey); i++)
        (block->steps[i].is_loop ? survey_loop : survey_task)(survey, &block->steps[i], scope);
}

static struct error *begin(struct survey *survey)
{
    clsched_graph *graph = survey->graph;
    survey->prints = calloc(graph->program.count + 1, sizeof *survey->prints);
    graph->rolls = calloc(graph->program.count + 1, sizeof *graph->rolls);
    struct error *error = survey->prints && graph->rolls ? graph_locate_journal(graph) : error_no_memory();
    if (!error && graph->options.resume && graph->journal.place.folder)
        error = history_load(&graph->journal.history, &graph->journal.place);
    else if (!error && graph->options.resume)
        report_note(&graph->reporter, "the graph has no output to keep a journal beside, so all of it runs");
    return error || !graph->source.is_file ? error : claim_input(&survey->claims, graph->source.name);
}

/* False when there is no memory. */
static bool void_if_recorded(clsched_graph *graph, const struct history *earlier, uint64_t print)
{
    return !history_item(earlier, print) ||
           VEC_PUSH(&graph->journal.intentions.records, (struct record){RECORD_VOID, print});
}

/* A run that starts afresh may be meant to replace results, for a reason that no fingerprint shows. If it is
 * cut short, the next must not fall back on them. */
static struct error *void_earlier_items(clsched_graph *graph)
{
    struct history earlier = {0};
    struct error *error = history_load(&earlier, &graph->journal.place);
    bool noted = !duties_own(graph, NULL, 0) || void_if_recorded(graph, &earlier, graph->whole.print);
    for (size_t i = 0; i < graph->program.count && earlier.items.count; i++) {
        const struct step *loop = &graph->program.steps[i];
        for (uint64_t item = 0; !graph->rolls[i].carries_state && item < graph->rolls[i].count && noted;
             item++)
            noted = !duties_own(graph, loop, item) ||
                    void_if_recorded(graph, &earlier, graph_item(graph, loop, item).print);
    }
    history_free(&earlier);
    return error || noted ? error : error_no_memory();
}

void graph_survey(clsched_graph *graph)
{
    struct survey survey = {
        .graph = graph, .ahead = 1, .is_ours = duties_own(graph, NULL, 0), .print = IDENTITY_START};
    struct reporter *reporter = &graph->reporter;
    graph->totals.items = !graph->program.loop_count && survey.is_ours;
    graph->names_print = IDENTITY_START;
    report_refusal(reporter, begin(&survey));
    struct scope scope = graph_scope(graph);
    survey_block(&survey, &graph->program, &scope);
    graph->whole = end_item(&survey);
    graph->whole.is_done &= !graph->program.loop_count;

    /* This comes last, so that nobody is told to use --overwrite on what turns out to be an input. */
    struct error *existing = claims_all_new(&survey.claims, graph->options.resume);
    for (size_t i = 0; i < graph->reserved.count && going(&survey); i++)
        report_refusal(reporter, claim_output(&survey.claims, graph->reserved.at[i],
                                              &(struct writer){.label = "as a report of the run"}));
    if (going(&survey))
        report_refusal(reporter, existing);
    else
        error_release(existing);
    if (going(&survey) && !graph->options.resume && graph->journal.place.folder && !graph->options.rank.index)
        report_refusal(reporter, void_earlier_items(graph));
    claims_free(&survey.claims);
    table_clear(&survey.printer.code, free);
    free(survey.prints);
    free(survey.outputs.at);
}

struct entry graph_item(const clsched_graph *graph, const struct step *loop, uint64_t index)
{
    const struct roll *roll = &graph->rolls[loop - graph->program.steps];
    if (!roll->is_sampled)
        return roll->entries.at[index];
    uint64_t print = identity_with_number(
        identity_with_other(roll->entries.at[0].print, roll->entries.at[1].print), index);
    return (struct entry){print, graph->options.resume && history_item(&graph->journal.history, print)};
}

bool graph_item_is_due(const clsched_graph *graph, const struct step *loop, uint64_t index)
{
    return duties_own(graph, loop, index) && !graph_item(graph, loop, index).is_done;
}

bool graph_carries_state(const clsched_graph *graph)
{
    for (size_t i = 0; i < graph->program.count; i++)
        if (graph->rolls[i].carries_state)
            return true;
    return false;
}
