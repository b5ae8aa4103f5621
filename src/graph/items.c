/* The outcome of each item: skipped as done, counted, recorded in the journal, or left for the next round. */
#include "graph/run.h"

#include <stdlib.h>
#include <string.h>

/* An item's rows are, for each: the table's number in its loop, the memo's size, and the memo. */
struct row_head {
    uint32_t table, size;
};

/* Of the tasks that gather for the whole run, number `table` of those in the loop; or if `step` is one, its
 * number. */
static const struct step *find_table(const struct block *program, const struct step *loop,
                                     const struct step *step, uint32_t *table)
{
    uint32_t count = 0;
    VEC_EACH (sharer, &program->sharers) {
        if (!(*sharer)->task.op->gathers || step_outermost_loop(*sharer) != loop)
            continue;
        if (step ? *sharer == step : count == *table) {
            *table = count;
            return *sharer;
        }
        count++;
    }
    return NULL;
}

struct error *pass_keep_memo(struct pass *pass, const struct step *step, const char *memo, size_t size)
{
    struct pass *item = pass;
    while (item->block->depth > 1)
        item = item->outer;
    if (!item->outer || !(item->print || item->is_drawn) || !task_gathers_all(&step->task))
        return NULL;
    struct row_head head = {0, (uint32_t)size};
    find_table(item->outer->block, block_loop(item->block), step, &head.table);
    bool kept = VEC_RESERVE(&item->rows, sizeof head + size) &&
                bytes_append(&item->rows, &head, sizeof head) && bytes_append(&item->rows, memo, size);
    return kept ? NULL : error_no_memory();
}

struct error *rows_replay(struct run *run, const struct step *loop, const char *rows, size_t size)
{
    struct error *error = NULL;
    struct row_head head;
    for (size_t at = 0; at + sizeof head <= size && !error; at += head.size) {
        memcpy(&head, rows + at, sizeof head);
        at += sizeof head;
        const struct step *step = find_table(run->root->block, loop, NULL, &head.table);
        if (!step || head.size > size - at)
            return error_new(CLSCHED_FAILED,
                             "its rows in the journal do not suit the graph; use --overwrite");
        struct op_call call = task_call(&step->task, step->task.values);
        call.run = &run->shared;
        call.shared = &run->root->shared[step->task.shared_index];
        error = step->task.op->replay(&call, rows + at, head.size);
    }
    return error;
}

struct error *item_replay(struct run *run, const struct pass *item)
{
    const struct rows *rows = item->outer ? history_item(&run->graph->journal.history, item->print) : NULL;
    return rows ? rows_replay(run, block_loop(item->block), rows->bytes, rows->size) : NULL;
}

/* A graph without loops is not drawn, but other ranks may help with it. */
static bool concerns_team(const struct run *run, const struct pass *item)
{
    return item->is_drawn || (!item->outer && run->graph->team.is_on);
}

static void find_in_rounds(struct run *run, struct pass *item, struct entry entry)
{
    struct rounds *rounds = run->rounds;
    item->ordinal = run->next_ordinal++;
    bool is_again = rounds->taken < rounds->again.count && rounds->again.at[rounds->taken] == item->ordinal;
    rounds->taken += is_again;
    item->is_counted = item->ordinal < rounds->reached && !is_again;
    item->is_skipped = item->is_counted || entry.is_done;
}

struct error *item_begin(struct run *run, struct pass *item, struct turn turn)
{
    const clsched_graph *graph = run->graph;
    struct entry entry = item->outer ? graph_item(graph, block_loop(item->block), turn.index) : graph->whole;
    item->turn = turn;
    item->print = entry.print;
    item->is_drawn = graph->rolls[turn.loop].is_dealt || turn.offer;
    if (!item->is_drawn)
        find_in_rounds(run, item, entry);
    return concerns_team(run, item) ? hand_begin_item(run, item) : NULL;
}

struct error *item_record(struct run *run, const struct pass *item)
{
    run->has_done_one = true;
    graph_note_sample(run->graph, item->block, item->turn.index);
    return journal_add_item(&run->graph->journal, item->print, item->rows.at, item->rows.count);
}

struct error *item_end(struct run *run, struct pass *item)
{
    clsched_graph_totals *totals = &run->graph->totals;
    bool failed = item->failed || item->inner_failed;
    struct error *error = concerns_team(run, item) ? hand_end_item(run, item) : NULL;
    if (error || item->is_drawn || item->is_counted || !duties_lead(run->graph))
        return error;
    if (failed || item->is_skipped) {
        ++*(failed ? &totals->failed : &totals->resumed);
        return NULL;
    }
    if (item->dropped)
        return VEC_PUSH(&run->rounds->next, item->ordinal) ? NULL : error_no_memory();
    totals->done++;
    return item_record(run, item);
}

struct error *rounds_turn(struct run *run)
{
    struct rounds *rounds = run->rounds;
    clsched_graph *graph = run->graph;
    bool turned = true;
    while (rounds->taken < rounds->again.count)
        turned &= VEC_PUSH(&rounds->next, rounds->again.at[rounds->taken++]);
    free(rounds->again.at);
    *rounds = (struct rounds){.again = {rounds->next.at, rounds->next.count, rounds->next.capacity},
                              .reached = MAX(rounds->reached, run->next_ordinal)};
    if (graph_carries_state(graph)) {
        rounds->again.count = rounds->reached = 0;
        graph->totals = (clsched_graph_totals){graph->totals.items};
        graph->sample_count = 0;
    }
    /* The next round takes from the journal the rows of what is done, and which outputs are this run's own.
     */
    struct error *error = turned ? journal_save(&graph->journal) : error_no_memory();
    return error || !graph->journal.place.folder
               ? error
               : history_load(&graph->journal.history, &graph->journal.place);
}
