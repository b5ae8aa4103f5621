/* Fills the tables of the dealt loops, when all ranks have left and all other shards have ended. */
#include "graph/run.h"

#include <stdlib.h>

struct result {
    struct note note;
    const char *rows;
};

typedef VEC(struct result) result_list;

static bool has_tables(const clsched_graph *graph)
{
    VEC_EACH (sharer, &graph->program.sharers)
        if ((*sharer)->task.op->gathers &&
            graph->rolls[step_outermost_loop(*sharer) - graph->program.steps].is_dealt)
            return true;
    return false;
}

static bool add_resumed(const clsched_graph *graph, struct desk *desk)
{
    for (size_t loop = 0; loop < graph->program.count; loop++) {
        VEC_EACH (index, &desk->deals[loop].resumed) {
            uint64_t print = graph_item(graph, &graph->program.steps[loop], *index).print;
            const struct rows *rows = history_item(&graph->journal.history, print);
            if (rows && !notes_append(&desk->results,
                                      (struct note){NOTE_ENDED, .turn = {loop, *index}, OUTCOME_RESUMED,
                                                    .size = rows->size},
                                      rows->bytes))
                return false;
        }
    }
    return true;
}

static struct error *list_results(const clsched_graph *graph, const char *notes, size_t size,
                                  result_list *results)
{
    struct result result;
    for (size_t at = 0; notes_next(notes, size, &at, &result.note, &result.rows);) {
        struct turn turn = result.note.turn;
        if (turn.loop >= graph->program.count || turn.index >= graph->rolls[turn.loop].count)
            return error_new(CLSCHED_FAILED,
                             "a shard's rows in the journal do not suit the graph; use --overwrite");
        if (!VEC_PUSH(results, result))
            return error_no_memory();
    }
    return NULL;
}

/* Leaves the list empty if a shard has not ended. It points into `all`. */
static struct error *list_all_shards(clsched_graph *graph, byte_list *all, result_list *results)
{
    int missing, failed = 0;
    struct error *error = shards_end(graph, &graph->team.desk->results, all, &missing);
    if (!error && missing)
        report_note(&graph->reporter, "the last shard to end writes the tables; %d of %d %s still to end",
                    missing, graph->options.shard.count, missing == 1 ? "is" : "are");
    else if (!error)
        error = list_results(graph, all->at, all->count, results);
    VEC_EACH (result, results)
        failed += result->note.number == OUTCOME_FAILED;
    if (failed)
        report_note(&graph->reporter, "the tables lack the rows of %d item%s that failed, over all shards",
                    failed, failed == 1 ? "" : "s");
    return error;
}

static int compare_results(const void *a, const void *b)
{
    const struct turn *x = &((const struct result *)a)->note.turn,
                      *y = &((const struct result *)b)->note.turn;
    return x->loop != y->loop ? compare_u64(&x->loop, &y->loop) : compare_u64(&x->index, &y->index);
}

/* A row that does not suit its table fails its item, as it would have when the item ended. */
static void fail_item(struct run *run, const struct step *loop, const struct note *note, struct error *error)
{
    clsched_graph *graph = run->graph;
    struct passes passes;
    error_release(passes_find(&passes, loop, &run->root->scope, &graph->listings, &graph->reporter));
    struct scope scope = passes_scope(&passes, &run->root->scope, note->turn.index);
    char *item = scope_label(&scope);
    report_failure(&graph->reporter, item, error);
    free(item);
    if (!duties_own(graph, loop, note->turn.index) || note->number == OUTCOME_FAILED)
        return;
    --*(note->number == OUTCOME_DONE ? &graph->team.desk->done : &graph->team.dealt.resumed);
    graph->team.desk->failed++;
}

struct error *tables_fill(struct run *run)
{
    clsched_graph *graph = run->graph;
    struct desk *desk = graph->team.desk;
    if (!has_tables(graph))
        return NULL;
    byte_list of_all_shards = {0};
    result_list results = {0};
    struct error *error = !add_resumed(graph, desk) ? error_no_memory()
                          : graph->options.shard.count > 1
                              ? list_all_shards(graph, &of_all_shards, &results)
                              : list_results(graph, desk->results.at, desk->results.count, &results);
    if (results.count)
        qsort(results.at, results.count, sizeof *results.at, compare_results);
    for (size_t i = 0; i < results.count && !error; i++) {
        const struct result *result = &results.at[i];
        const struct step *loop = &graph->program.steps[result->note.turn.loop];
        error = rows_replay(run, loop, result->rows, result->note.size);
        if (error && error->status == CLSCHED_FAILED) {
            fail_item(run, loop, &result->note, error);
            error = NULL;
        }
    }
    free(results.at);
    free(of_all_shards.at);
    return error;
}
