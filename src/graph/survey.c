#include "graph/graph.h"

#include "base/text.h"
#include "graph/claims.h"

#include <stdlib.h>
#include <string.h>

struct survey {
    clsched_graph *graph;
    struct claims claims;
    uint64_t pass_count, pass_at[NODE_DEPTH_LIMIT]; /* a number for the current pass at each depth */
};

/* A fault would recur in most passes, so the first ends the survey. */
static bool going(const struct survey *survey)
{
    return !survey->graph->reporter.first;
}

static struct error *claim_for_task(struct survey *survey, const struct step *step, const struct scope *scope,
                                    const char *path)
{
    char *item = scope_label(scope);
    char *label = item ? text_format("for %s", item) : text_format("on line %zu", step->node->start.line + 1);
    struct writer writer = {label, step->task.op->gathers ? step : NULL,
                            survey->pass_at[step->task.shared_depth]};
    struct error *error = label ? claim_output(&survey->claims, path, &writer) : error_no_memory();
    free(item);
    free(label);
    return error;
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
    task_unbind(task, values);
}

static void survey_block(struct survey *survey, const struct block *block, const struct scope *scope);

static void survey_loop(struct survey *survey, const struct step *step, const struct scope *scope)
{
    clsched_graph *graph = survey->graph;
    const struct block *body = &step->loop.body;
    struct passes passes;
    report_refusal(&graph->reporter, passes_find(&passes, step, scope, &graph->listings, &graph->reporter));
    if (scope->depth == 0)
        graph->totals.items += passes.count;

    /* Two passes that are alike show any collision. */
    uint64_t count = passes_are_alike(&passes, step) ? MIN(passes.count, 2) : passes.count;
    for (uint64_t i = 0; i < count && going(survey); i++) {
        struct scope inner = passes_scope(&passes, scope, i);
        if (inner.path)
            report_refusal(&graph->reporter, claim_input(&survey->claims, inner.path));
        survey_block(survey, body, &inner);
    }
}

static void survey_block(struct survey *survey, const struct block *block, const struct scope *scope)
{
    survey->pass_at[block->depth] = survey->pass_count++;
    for (size_t i = 0; i < block->count && going(survey); i++)
        (block->steps[i].is_loop ? survey_loop : survey_task)(survey, &block->steps[i], scope);
}

void graph_survey(clsched_graph *graph)
{
    struct survey survey = {.graph = graph};
    struct reporter *reporter = &graph->reporter;
    graph->totals.items = graph->program.loop_count == 0;
    if (graph->source.is_file)
        report_refusal(reporter, claim_input(&survey.claims, graph->source.name));
    struct scope scope = graph_scope(graph);
    survey_block(&survey, &graph->program, &scope);

    /* This comes last, so that nobody is told to use --overwrite on what turns out to be an input. */
    struct error *existing = graph->options.overwrite ? NULL : claims_all_new(&survey.claims);
    for (size_t i = 0; i < graph->reserved.count && going(&survey); i++)
        report_refusal(reporter, claim_output(&survey.claims, graph->reserved.at[i],
                                              &(struct writer){.label = "as a report of the run"}));
    if (going(&survey))
        report_refusal(reporter, existing);
    else
        error_release(existing);
    claims_free(&survey.claims);
}
