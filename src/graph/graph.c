#include "graph/graph.h"

#include "graph/arrange.h"
#include "graph/check.h"

#include <stdlib.h>
#include <string.h>

static int status_of(const clsched_graph *graph)
{
    return !graph ? CLSCHED_NO_MEMORY : graph->reporter.first ? graph->reporter.first->status : 0;
}

clsched_graph *clsched_graph_load(const char *name, const clsched_graph_options *options)
{
    clsched_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return NULL;
    if (options)
        graph->options = *options;
    struct reporter *reporter = &graph->reporter;
    *reporter = (struct reporter){.options = &graph->options, .source = &graph->source};
    report_refusal(reporter, source_load(&graph->source, name));
    report_refusal(reporter, duties_check_options(&graph->options));
    if (!reporter->first)
        graph->root = node_parse(&graph->source, reporter);
    if (graph->root && check_header(graph->root, reporter))
        params_declare(&graph->params, node_get(graph->root, "params"), reporter);
    graph->unreadable = reporter->first;
    return graph;
}

/* Wrong values do not keep the next ones from being looked at, so that all are reported at once. */
static bool takes_settings(clsched_graph *graph)
{
    if (graph && graph->stage != GRAPH_LOADED)
        report_refusal(&graph->reporter, INVALID("the graph is already checked, and cannot change"));
    return graph && graph->stage == GRAPH_LOADED && !graph->unreadable;
}

int clsched_graph_set(clsched_graph *graph, const char *name, const char *value)
{
    if (takes_settings(graph))
        report_refusal(&graph->reporter,
                       error_wrap(params_set(&graph->params, name, value), "%s", graph->source.name));
    return status_of(graph);
}

int clsched_graph_reserve(clsched_graph *graph, const char *path)
{
    if (takes_settings(graph))
        report_refusal(&graph->reporter, text_list_push(&graph->reserved, strdup(path)));
    return status_of(graph);
}

static void make_program(clsched_graph *graph, bool lenient)
{
    struct scope scope = graph_scope(graph);
    scope.expanded = &(size_t){0};
    params_resolve(&graph->params, &scope, lenient, &graph->reporter);
    check_graph(&graph->program, graph->root, &scope, &graph->reporter);
    if (!graph->reporter.first)
        arrange_program(&graph->program);
}

int clsched_graph_check(clsched_graph *graph)
{
    if (status_of(graph) || graph->stage != GRAPH_LOADED)
        return status_of(graph);
    graph->stage = GRAPH_CHECKED;
    make_program(graph, false);
    if (!graph->reporter.first)
        graph_survey(graph);
    if (!graph->reporter.first)
        duties_assign(graph);
    return status_of(graph);
}

char *clsched_graph_dot(clsched_graph *graph)
{
    if (!status_of(graph) && graph->stage == GRAPH_LOADED) {
        graph->stage = GRAPH_RAN;
        make_program(graph, true);
    }
    return status_of(graph) ? NULL : capture(program_draw, &graph->program);
}

int clsched_graph_verify(clsched_graph *graph, clsched *s)
{
    if (clsched_graph_check(graph) || graph->stage != GRAPH_CHECKED)
        return status_of(graph);
    graph->stage = GRAPH_VERIFIED;
    graph_verify(graph, s);
    return status_of(graph);
}

static bool can_run(clsched_graph *graph, clsched *s)
{
    if (clsched_graph_verify(graph, s))
        return false;
    if (graph->stage == GRAPH_RAN)
        report_refusal(&graph->reporter, INVALID("a graph runs once; load it again"));
    else if (!s)
        report_refusal(&graph->reporter, error_no_memory());
    else if (!clsched_get_stats(s).devices)
        report_failure(&graph->reporter, NULL, error_new(CLSCHED_NO_DEVICE, "%s", clsched_error(s)));
    return !status_of(graph);
}

/* An output that was edited, or copied over, is to be written again, but what it holds is the user's. */
static struct error *move_aside(clsched_graph *graph, const char *path)
{
    char *aside = NULL;
    struct error *error = output_move_aside(path, &aside);
    if (aside)
        report_note(&graph->reporter, "%s has changed since it was written; it is kept as %s", path, aside);
    free(aside);
    return error;
}

int clsched_graph_prepare(clsched_graph *graph, clsched *s)
{
    if (!can_run(graph, s) || graph->stage == GRAPH_PREPARED)
        return status_of(graph);
    graph->stage = GRAPH_PREPARED;
    /* Rank 0 speaks for all. */
    bool speaks = !graph->options.rank.index;
    if (!speaks)
        intentions_keep_only_folders(&graph->journal.intentions);
    struct error *error = speaks ? graph_check_space(graph, s) : NULL;
    if (!error)
        error =
            journal_open(&graph->journal, !speaks ? ENTER_AS_HELPER
                                          : graph->options.resume || graph->options.overwrite ? ENTER_AND_TIDY
                                                                                              : ENTER);
    const text_list *changed = &graph->journal.intentions.changed;
    for (size_t i = 0; i < changed->count && !error; i++)
        error = move_aside(graph, changed->at[i]);
    report_refusal(&graph->reporter, error ? error : team_begin(graph));
    return status_of(graph);
}

static int end_run(clsched_graph *graph)
{
    if (!graph)
        return CLSCHED_NO_MEMORY;
    graph->stage = GRAPH_RAN;
    report_failure(&graph->reporter, NULL, journal_close(&graph->journal));
    team_end(graph);
    return status_of(graph);
}

int clsched_graph_dry_run(clsched_graph *graph, clsched *s)
{
    if (can_run(graph, s)) {
        graph_dry_run(graph, s);
        report_failure(&graph->reporter, NULL, graph_check_space(graph, s));
    }
    return end_run(graph);
}

int clsched_graph_run(clsched_graph *graph, clsched *s)
{
    if (!clsched_graph_prepare(graph, s))
        graph_execute(graph, s);
    return end_run(graph);
}

clsched_graph_totals clsched_graph_get_totals(const clsched_graph *graph)
{
    if (!graph)
        return (clsched_graph_totals){0};
    const clsched_graph_totals *dealt = &graph->team.dealt;
    clsched_graph_totals totals = graph->totals;
    totals.here = totals.done + dealt->here;
    totals.done += dealt->done;
    totals.failed += dealt->failed;
    totals.resumed += dealt->resumed;
    totals.partial = graph->team.desk ? dealt->partial : totals.partial;
    totals.skipped = graph->stage == GRAPH_RAN ? totals.items - totals.done - totals.failed : 0;
    return totals;
}

bool graph_tell_progress(clsched_graph *graph)
{
    clsched_graph_totals totals = clsched_graph_get_totals(graph);
    return graph->options.progress && graph->options.progress(&totals, graph->options.user);
}

const char *clsched_graph_error(const clsched_graph *graph)
{
    const struct error *error = graph ? graph->reporter.first : error_no_memory();
    return error ? error->message : "";
}

const char *clsched_graph_text(const clsched_graph *graph)
{
    return graph && graph->source.text ? graph->source.text : "";
}

void clsched_graph_free(clsched_graph *graph)
{
    if (!graph)
        return;
    journal_free(&graph->journal);
    team_free(&graph->team);
    for (size_t i = 0; graph->rolls && i < graph->program.count; i++)
        free(graph->rolls[i].entries.at);
    free(graph->rolls);
    listings_free(&graph->listings);
    program_free(&graph->program);
    text_list_clear(&graph->reserved);
    params_free(&graph->params);
    node_free(graph->root);
    source_free(&graph->source);
    error_release(graph->reporter.first);
    free(graph);
}
