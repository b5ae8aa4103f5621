#include "graph/run.h"

#include "base/clock.h"

/* A rank holds in advance what it does in this time, so that it need not ask for each small item. Beyond
 * that, it draws only when it would otherwise idle. */
static const double ADVANCE_SECONDS = 1;

/* The share of an item's time that may pass before a rank notices that it is free. */
static const double LATENESS = 0.02, LEAST_PATIENCE_SECONDS = 1e-4;

/* Until the newest item's tasks are submitted, it is not known what it will take up. */
static bool would_idle(const struct run *run)
{
    const struct stretch *newest = stretch_at(run->queue.last);
    return (!newest || newest->started || newest->submitted) && !clsched_get_stats(run->shared.s).saturated;
}

/* Returns whether there may be more. */
static bool ask_for_more(struct run *run, uint64_t loop)
{
    struct hand *hand = &run->hand;
    double now = clock_now();
    hand->first_draw = hand->first_draw ? hand->first_draw : now;
    double in_advance =
        ADVANCE_SECONDS * (double)hand->ended / MAX(now - hand->first_draw, 1e-9) - (double)hand->held;
    bool is_alone = run->graph->options.rank.count <= 1, idles = is_alone || would_idle(run);
    if (!idles && in_advance < 1)
        return true;
    uint64_t wanted = is_alone ? MOST_GRANTED : (uint64_t)MIN(MAX(in_advance, 1), MOST_GRANTED);
    hand->drawn =
        team_ask(run->graph, (struct note){NOTE_DRAW, .flag = idles, .turn = {loop}, wanted, hand->held});
    hand->loop = loop;
    hand->taken = 0;
    return hand->drawn.flag;
}

enum draw hand_draw(struct run *run, uint64_t loop, struct turn *turn)
{
    struct hand *hand = &run->hand;
    bool may_get_more = hand->taken < hand->drawn.number || ask_for_more(run, loop);
    if (run->graph->team.stops)
        return DRAW_NO_MORE;
    if (hand->taken < hand->drawn.number)
        *turn = (struct turn){loop, hand->drawn.indexes[hand->taken++]};
    else if (hand->drawn.help.offer)
        *turn = hand->drawn.help;
    else
        return may_get_more ? DRAW_LATER : DRAW_NO_MORE;
    hand->drawn.help.offer = 0;
    hand->last_draw = clock_now();
    return DRAW_GOT;
}

double hand_patience(const struct hand *hand)
{
    double patience = LATENESS * (clock_now() - MAX(hand->first_draw, hand->last_draw));
    return MIN(MAX(patience, LEAST_PATIENCE_SECONDS), TICK_SECONDS);
}

struct error *hand_begin_item(struct run *run, struct pass *item)
{
    run->hand.held++;
    return tiles_begin(run->graph, item);
}

struct error *hand_end_item(struct run *run, struct pass *item)
{
    clsched_graph *graph = run->graph;
    struct hand *hand = &run->hand;
    bool failed = item->failed || item->inner_failed;
    hand->held--;
    tiles_end(graph, item);
    if (!item->is_drawn || item->turn.offer)
        return NULL;
    if (item->dropped && !failed)
        return VEC_PUSH(&hand->dropped, item->turn) ? NULL : error_no_memory();
    hand->ended++;
    graph->team.dealt.here += !failed;
    team_post(graph,
              (struct note){NOTE_ENDED, .turn = item->turn, failed ? OUTCOME_FAILED : OUTCOME_DONE,
                            .size = item->rows.count},
              item->rows.at);
    return failed ? NULL : item_record(run, item);
}

/* An item must not be begun again while ranks are still writing tiles for the last try. */
static void give_back(struct run *run)
{
    clsched_graph *graph = run->graph;
    struct hand *hand = &run->hand;
    while (team_ask(graph, (struct note){NOTE_POLL}).flag && !graph->team.stops) {
        clock_sleep(TICK_SECONDS);
        graph->team.stops |= graph_tell_progress(graph);
    }
    while (hand->taken < hand->drawn.number)
        team_post(graph, (struct note){NOTE_RETURN, .turn = {hand->loop, hand->drawn.indexes[hand->taken++]}},
                  NULL);
    VEC_EACH (turn, &hand->dropped)
        team_post(graph, (struct note){NOTE_RETURN, .turn = *turn}, NULL);
}

struct error *hand_conclude(struct run *run)
{
    clsched_graph *graph = run->graph;
    if (run_goes_on(run)) {
        give_back(run);
        return NULL;
    }
    if (run->stopped || pass_is_abandoned(run->root))
        team_stop(graph);
    team_conclude(graph);
    return graph->team.desk && !graph->team.stops ? tables_fill(run) : NULL;
}
