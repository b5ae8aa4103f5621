/* Runs a graph on the calling thread. Stretches go through one queue in serial order:
 *
 *   expand   appends the next stretch while the queue has room, and starts opening its headers
 *   submit   submits the stretches in order, once their headers are open; see submit_ready
 *   retire   takes the front stretch off when it has ended, and settles a pass after its last one */
#include "graph/run.h"
#include "graph/slot.h"

#include "base/clock.h"

#include <stdlib.h>

/* Items that have turned out tiny get a longer queue, so that they go from thread to thread in batches. */
enum { BATCH = 128, TINY_ARRAY = 256 * KIB };

/* Which pass is next of the loop that `outer` has come to. */
static enum draw next_turn(struct run *run, struct pass *outer, struct turn *turn)
{
    if (pass_is_abandoned(outer) || outer->next_pass == outer->passes.count)
        return DRAW_NO_MORE;
    *turn = (struct turn){outer->next_step - 1, outer->next_pass};
    if (!outer->outer && run->graph->rolls[turn->loop].is_dealt)
        return hand_draw(run, turn->loop, turn);
    outer->next_pass++;
    return DRAW_GOT;
}

static void enter_loop(struct run *run, struct turn turn)
{
    struct pass *outer = run->expanding;
    struct scope scope = passes_scope(&outer->passes, &outer->scope, turn.index);
    struct pass *inner = pass_new(outer, &outer->block->steps[turn.loop].loop.body, &scope, &run->shared);
    run->expanding = inner ? inner : outer;
    struct error *error = !inner ? error_no_memory() : outer->outer ? NULL : item_begin(run, inner, turn);
    if (error)
        run_give_up(run, NULL, error);
}

static void tick_while_sweeping(void *user);

/* False if the next item is to be drawn later. */
static bool expand_next(struct run *run)
{
    struct turn turn;
    enum draw draw = next_turn(run, run->expanding, &turn);
    if (draw == DRAW_LATER)
        return false;
    if (draw == DRAW_GOT)
        enter_loop(run, turn);
    struct pass *pass = run->expanding;
    struct stretch *stretch = pass_next_stretch(pass);
    stretch->work.tick = tick_while_sweeping;
    stretch->work.user = run;
    list_append(&run->queue, &stretch->link);
    run->length++;
    if (stretch_is_last(stretch)) {
        run->expanding = pass->outer;
    } else {
        pass->next_pass = pass->passes.count = 0;
        if (!pass->slots[stretch->end].is_left_out)
            run_fail(run, stretch,
                     passes_find(&pass->passes, &pass->block->steps[stretch->end], &pass->scope,
                                 &run->graph->listings, &run->graph->reporter));
    }
    run_fail(run, stretch, stretch_open(stretch));
    return true;
}

/* Returns a future to wait for, or NULL if all of the stretch's have ended. */
static clsched_future *poll_stretch(struct run *run, struct stretch *stretch)
{
    struct error *error = NULL;
    clsched_future *pending = stretch_poll(stretch, &error);
    run_fail(run, stretch, error);
    return pending;
}

static void await(struct run *run, clsched_future *future)
{
    run->awaited.at[run->awaited.count++] = future;
}

/* Submits waves until one must wait: for a launched task, or for an earlier stretch that `held` says is still
 * to use the same lane or changing array. */
static void submit_waves(struct run *run, struct stretch *stretch, uint64_t held)
{
    struct pass *pass = stretch->pass;
    if (!stretch->started) {
        pass->dropped |= pass->outer && pass->outer->lacks_arrays;
        if (pass_is_abandoned(pass) || pass->lacks_arrays)
            stretch_leave_out(stretch);
    }
    while (!stretch->submitted) {
        bool failed = stretch->work.cancelled;
        clsched_future *pending = failed ? NULL : stretch_poll_launched(stretch, &failed);
        if (pending)
            await(run, pending);
        if (pending || (!failed && held & stretch_shares(stretch, false)))
            return;
        struct error *error = failed ? NULL : stretch_submit(stretch);
        if (failed || error)
            stretch_leave_out(stretch);
        run_fail(run, stretch, error);
    }
}

/* A stretch that waits for a launched task is overtaken by those of other passes, where the result cannot
 * tell. Nothing overtakes a header, or a stretch that has spoiled an array. */
static void submit_ready(struct run *run)
{
    const struct pass *waiting =
        NULL; /* the last pass, or the outermost around it, with a stretch that waits */
    uint64_t held = 0;
    LIST_EACH (stretch, &run->queue, struct stretch, link) {
        bool inside = waiting && pass_is_within(stretch->pass, waiting);
        if (!stretch->submitted && !inside && !(waiting && pass_is_within(waiting, stretch->pass))) {
            clsched_future *header = stretch->started ? NULL : poll_stretch(run, stretch);
            if (header) {
                await(run, header);
                return;
            }
            submit_waves(run, stretch, held);
        }
        if (stretch->spoiled && !stretch->work.cancelled)
            return;
        if (!stretch->submitted) {
            held |= stretch_shares(stretch, true);
            waiting = inside ? waiting : stretch->pass;
        }
    }
}

static void count_outcome(struct run *run, struct pass *pass)
{
    bool failed = pass->failed || pass->inner_failed;
    struct error *error =
        pass->block->depth == (run->graph->program.loop_count ? 1 : 0) ? item_end(run, pass) : NULL;
    if (error)
        run_give_up(run, stretch_at(run->queue.first), error);
    if (pass->outer) {
        pass->outer->inner_failed |= failed;
        pass->outer->dropped |= pass->dropped && !failed;
    }
}

/* The graph's own pass settles its tables, so where it has loops it first waits for the other ranks' rows. */
static void end_pass(struct run *run, struct stretch *last)
{
    struct pass *pass = last->pass;
    bool concludes = !pass->outer && !pass->turn.offer && run->graph->team.is_on;
    if (concludes && pass->block->loop_count)
        run_fail(run, last, hand_conclude(run));
    run_fail(run, last, pass->is_skipped ? item_replay(run, pass) : NULL);
    run_fail(run, last, pass_settle(pass));
    count_outcome(run, pass);
    if (concludes && !pass->block->loop_count)
        run_fail(run, last, hand_conclude(run));
}

static void retire_ended(struct run *run)
{
    for (struct stretch *front; (front = stretch_at(run->queue.first)) && front->submitted; run->length--) {
        clsched_future *pending = poll_stretch(run, front);
        if (pending) {
            await(run, pending);
            return;
        }
        if (front->spoiled && !front->work.cancelled)
            run_give_up_spoiled(run, front);
        bool last = stretch_is_last(front);
        if (last)
            end_pass(run, front);
        list_pop(&run->queue);
        if (last)
            pass_free(front->pass);
    }
}

/* Finds failures behind the front of the queue. It does not look past tasks that feed a loop or later passes
 * and have not ended well: their failure would poison every pass, and is to be reported once. */
static void find_failures(struct run *run)
{
    LIST_EACH (stretch, &run->queue, struct stretch, link) {
        bool ended = stretch->submitted && !poll_stretch(run, stretch);
        if (stretch->spoiled || (!ended && (!stretch_is_last(stretch) || stretch->pass->block->changes)))
            return;
    }
}

static void tick(struct run *run)
{
    clsched_graph *graph = run->graph;
    if (clock_now() < run->next_tick)
        return;
    run->next_tick = clock_now() + TICK_SECONDS;
    find_failures(run);
    struct error *error = journal_tick(&graph->journal, run->shared.s);
    struct stretch *front = stretch_at(run->queue.first);
    if (error)
        run_give_up(run, front, error);
    graph->totals.fft = run->shared.fft_engine ? run->shared.fft_engine : graph->totals.fft;
    graph->totals.partial = front && front->pass->block->depth <= (graph->program.loop_count > 0) &&
                                    stretch_is_last(front) && !front->pass->turn.offer
                                ? work_progress(&front->work)
                                : 0;
    if (graph->team.is_on) {
        graph->team.stops |= run->stopped || run->is_given_up;
        team_sync(graph);
    }
    if ((graph_tell_progress(graph) || (graph->team.stops && !run->is_given_up)) && !run->stopped) {
        run->stopped = true;
        run_stop_from(run, stretch_at(run->queue.first));
    }
}

/* A stretch is being submitted, so only those before it can retire. */
static void tick_while_sweeping(void *user)
{
    struct run *run = user;
    size_t awaited = run->awaited.count;
    retire_ended(run);
    run->awaited.count = awaited;
    tick(run);
}

static size_t room(const struct run *run)
{
    size_t largest = run->shared.largest_array;
    return run->window + (run->has_done_one && largest && largest <= TINY_ARRAY ? BATCH : 0);
}

static void run_all(struct run *run)
{
    while (run->expanding || run->length) {
        tick(run);
        bool goes_on = true;
        while (goes_on && run->expanding && run->length < room(run))
            goes_on = expand_next(run);
        size_t length = run->length;
        run->awaited.count = 0;
        submit_ready(run);
        retire_ended(run);
        double patience = goes_on ? TICK_SECONDS : hand_patience(&run->hand);
        if (run->length == length && run->awaited.count)
            clsched_future_wait_any(run->awaited.at, run->awaited.count, patience, &(size_t){0});
        else if (run->length == length && !goes_on)
            clock_sleep(patience);
    }
}

/* For a graph without loops, `turn` is the one item. Returns whether another round is due. */
static bool run_round(clsched_graph *graph, clsched *s, struct rounds *rounds, bool is_first,
                      struct turn turn)
{
    clsched_stats stats = clsched_get_stats(s);
    struct scope scope = graph_scope(graph);
    /* The window is enough to keep every device and worker fed. The scheduler bounds the memory of what is in
     * flight. */
    struct run run = {.graph = graph,
                      .shared = {s, graph->options.overwrite, graph->options.resume || !is_first,
                                 graph->journal.is_open ? &graph->journal.witness : NULL,
                                 graph->options.spill_dir, .tell = report_result,
                                 .listener = &graph->reporter},
                      .window = (size_t)4 * stats.devices + (size_t)2 * stats.workers + 4,
                      .rounds = rounds,
                      .device_changes = stats.device_changes};
    if (budgets_of(s) && VEC_RESERVE(&run.awaited, run.window + BATCH))
        run.root = run.expanding = pass_new(NULL, &graph->program, &scope, &run.shared);
    struct error *error = run.root && !graph->program.loop_count ? item_begin(&run, run.root, turn) : NULL;
    if (error)
        run_give_up(&run, NULL, error);
    if (run.root) {
        run.root->print = graph->whole.print;
        run_all(&run);
    } else {
        report_failure(&graph->reporter, NULL, error_no_memory());
    }
    /* Every failure has been reported through its future. */
    clsched_wait(s);

    graph->totals.fft = run.shared.fft_engine ? run.shared.fft_engine : graph->totals.fft;
    graph->totals.partial = 0;
    if (run.stopped)
        error_keep_first(&graph->reporter.first, error_new(CLSCHED_CANCELLED, "the run was stopped"));
    graph->team.stops |= run.stopped && graph->team.is_on;
    table_clear(&run.shared.lanes, NULL);
    free(run.awaited.at);
    free(run.hand.dropped.at);
    error = run_goes_on(&run) ? rounds_turn(&run) : NULL;
    report_failure(&graph->reporter, NULL, error);
    return run_goes_on(&run) && !error;
}

/* All that a process other than the leader does for a graph without loops. */
static void help_leader(clsched_graph *graph, clsched *s)
{
    struct run idle = {graph, {s}};
    struct turn turn;
    for (enum draw draw; (draw = hand_draw(&idle, graph->program.count, &turn)) != DRAW_NO_MORE;) {
        if (draw == DRAW_GOT)
            run_round(graph, s, NULL, true, turn);
        else
            clock_sleep(hand_patience(&idle.hand));
        if (graph_tell_progress(graph))
            team_stop(graph);
    }
    team_conclude(graph);
}

/* Says what has become of each device, whether or not an item suffered. */
static void tell_of_devices(const clsched_graph *graph, clsched *s)
{
    for (int d = 0; d < clsched_get_stats(s).devices; d++) {
        clsched_device_stats device = clsched_get_device_stats(s, d);
        if (*device.note)
            report_note(&graph->reporter, "%s", device.note);
    }
}

void graph_execute(clsched_graph *graph, clsched *s)
{
    struct rounds rounds = {0};
    if (graph->program.loop_count || duties_lead(graph))
        for (bool is_first = true;
             run_round(graph, s, &rounds, is_first, (struct turn){graph->program.count});)
            is_first = false;
    else
        help_leader(graph, s);
    if (graph->team.is_on && !graph->team.is_concluded) {
        team_stop(graph);
        team_conclude(graph);
    }
    tell_of_devices(graph, s);
    free(rounds.again.at);
    free(rounds.next.at);
}
