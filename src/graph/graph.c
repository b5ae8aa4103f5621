#include "graph/graph.h"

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

int clsched_graph_check(clsched_graph *graph)
{
    if (status_of(graph) || graph->stage != GRAPH_LOADED)
        return status_of(graph);
    graph->stage = GRAPH_CHECKED;
    params_resolve(&graph->params, &graph->reporter);
    check_graph(&graph->program, graph->root, &graph->params, &graph->reporter);
    if (!graph->reporter.first)
        graph_survey(graph);
    return status_of(graph);
}

int clsched_graph_run(clsched_graph *graph, clsched *s)
{
    if (clsched_graph_check(graph))
        return status_of(graph);
    if (graph->stage == GRAPH_RAN)
        report_refusal(&graph->reporter, INVALID("a graph runs once; load it again"));
    else if (!s)
        report_refusal(&graph->reporter, error_no_memory());
    else
        graph_execute(graph, s);
    graph->stage = GRAPH_RAN;
    return status_of(graph);
}

clsched_graph_totals clsched_graph_get_totals(const clsched_graph *graph)
{
    return graph ? graph->totals : (clsched_graph_totals){0};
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
    listings_free(&graph->listings);
    program_free(&graph->program);
    text_list_clear(&graph->reserved);
    params_free(&graph->params);
    node_free(graph->root);
    source_free(&graph->source);
    error_release(graph->reporter.first);
    free(graph);
}
