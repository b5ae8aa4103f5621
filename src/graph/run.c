/* Runs a graph on the calling thread. Stretches go through one queue in serial order:
 *
 *   expand   appends the next stretch while the queue has room, and starts opening its headers
 *   submit   submits the oldest stretch that is not yet submitted, once its headers are open
 *   retire   takes the front stretch off when it has ended, and settles a pass after its last one
 *
 * A failure gives up only what comes after it in that order. */
#include "graph/graph.h"

#include "base/clock.h"
#include "graph/pass.h"

#include <stdlib.h>

static const double TICK_SECONDS = 0.1;

struct run {
    clsched_graph *graph;
    struct op_run shared;
    struct pass *root;
    struct pass *expanding; /* the innermost pass with stretches still to come; NULL after the graph's last */
    struct list queue;
    size_t length, window;
    struct stretch *unsubmitted; /* the first such in the queue; all after it are unsubmitted too */
    bool stopped;                /* by the application */
};

static struct stretch *stretch_at(const struct link *link)
{
    return LIST_ITEM(link, struct stretch, link);
}

/* A NULL `outer` stands for the whole graph. */
static bool is_within(const struct pass *pass, const struct pass *outer)
{
    while (pass && pass != outer)
        pass = pass->outer;
    return pass == outer;
}

/* A stretch that is submitted may still end whole. Its outputs then exist, so its item counts as done. */
static void cancel(struct stretch *stretch)
{
    stretch->pass->dropped |= !stretch->submitted;
    stretch_cancel(stretch);
}

static void stop_expanding(struct run *run, const struct pass *within)
{
    for (struct pass *pass = run->expanding; pass && is_within(pass, within); pass = pass->outer)
        pass->dropped = true;
}

static void stop_from(struct run *run, struct stretch *first)
{
    stop_expanding(run, NULL);
    for (struct stretch *stretch = first; stretch; stretch = stretch_at(stretch->link.next))
        cancel(stretch);
}

/* The loops of a failed item leave no rows, however far they came.  */
static void drop_rest_of_item(struct run *run, const struct stretch *failed)
{
    stop_expanding(run, failed->pass);
    for (struct stretch *later = stretch_at(failed->link.next); later && is_within(later->pass, failed->pass);
         later = stretch_at(later->link.next)) {
        later->pass->dropped = true;
        stretch_cancel(later);
    }
}

/* Consumes the error, which may be NULL. Only a pass's first is reported, and none that a cancellation may
 * have caused. */
static void fail(struct run *run, struct stretch *stretch, struct error *error)
{
    struct pass *pass = stretch->pass;
    pass->dropped |= error && stretch->cancelled;
    if (!error || pass_is_abandoned(pass)) {
        error_release(error);
        return;
    }
    pass->failed = true;
    char *item = scope_label(&pass->scope);
    report_failure(&run->graph->reporter, item, error);
    free(item);

    if (pass->outer && !run->graph->options.fail_fast) {
        drop_rest_of_item(run, stretch);
        return;
    }
    run->root->dropped = true;
    stop_from(run, stretch);
}

/* Moves into the next pass of the loop that `expanding` has come to, if there is one. */
static void enter_loop(struct run *run)
{
    struct pass *outer = run->expanding;
    if (pass_is_abandoned(outer) || outer->next_pass == outer->passes.count)
        return;
    struct scope scope = passes_scope(&outer->passes, &outer->scope, outer->next_pass++);
    const struct block *body = &outer->block->steps[outer->next_step - 1].loop.body;
    struct pass *inner = pass_new(outer, body, &scope, &run->shared);
    if (inner) {
        run->expanding = inner;
        return;
    }
    report_failure(&run->graph->reporter, NULL, error_no_memory());
    stop_expanding(run, NULL);
}

static void expand_next(struct run *run)
{
    enter_loop(run);
    struct pass *pass = run->expanding;
    struct stretch *stretch = pass_next_stretch(pass);
    list_append(&run->queue, &stretch->link);
    run->length++;
    if (!run->unsubmitted)
        run->unsubmitted = stretch;
    if (stretch_is_last(stretch)) {
        run->expanding = pass->outer;
    } else {
        pass->next_pass = 0;
        fail(run, stretch,
             passes_find(&pass->passes, &pass->block->steps[stretch->end], &pass->scope,
                         &run->graph->listings, &run->graph->reporter));
    }
    fail(run, stretch, stretch_open(stretch));
}

/* Returns a future to wait for, or NULL if all of the stretch's have ended. */
static clsched_future *poll_stretch(struct run *run, struct stretch *stretch)
{
    struct error *error = NULL;
    clsched_future *pending = stretch_poll(stretch, &error);
    fail(run, stretch, error);
    return pending;
}

/* Returns the header that holds up the next submission, if any. */
static clsched_future *submit_opened(struct run *run)
{
    for (; run->unsubmitted; run->unsubmitted = stretch_at(run->unsubmitted->link.next)) {
        struct stretch *stretch = run->unsubmitted;
        clsched_future *pending = poll_stretch(run, stretch);
        if (pending)
            return pending;
        struct pass *pass = stretch->pass;
        pass->dropped |= pass->outer && pass->outer->lacks_arrays;
        pass->lacks_arrays = pass_is_abandoned(pass);
        stretch->submitted = true;
        if (!pass->lacks_arrays)
            fail(run, stretch, stretch_submit(stretch));
    }
    return NULL;
}

static void count_outcome(struct run *run, const struct pass *pass)
{
    clsched_graph_totals *totals = &run->graph->totals;
    bool failed = pass->failed || pass->inner_failed;
    if (pass->block->depth == (run->graph->program.loop_count ? 1 : 0)) {
        totals->failed += failed;
        totals->done += !failed && !pass->dropped;
    }
    if (pass->outer) {
        pass->outer->inner_failed |= failed;
        pass->outer->dropped |= pass->dropped && !pass->failed;
    }
}

/* Returns the future that holds up the front of the queue, if that is submitted. */
static clsched_future *retire_ended(struct run *run)
{
    for (struct stretch *front; (front = stretch_at(run->queue.first)) != run->unsubmitted; run->length--) {
        clsched_future *pending = poll_stretch(run, front);
        if (pending)
            return pending;
        bool last = stretch_is_last(front);
        if (last) {
            fail(run, front, pass_settle(front->pass));
            count_outcome(run, front->pass);
        }
        list_pop(&run->queue);
        if (last)
            pass_free(front->pass);
    }
    return NULL;
}

/* Finds failures behind the front of the queue. It does not look past tasks that feed a loop and have not
 * ended: their failure would poison every pass, and is to be reported once. */
static void sweep(struct run *run)
{
    LIST_EACH (stretch, &run->queue, struct stretch, link)
        if (stretch == run->unsubmitted || (poll_stretch(run, stretch) && !stretch_is_last(stretch)))
            return;
}

static void tick(struct run *run)
{
    clsched_graph *graph = run->graph;
    sweep(run);
    graph->totals.fft = run->shared.fft_engine;
    if (graph->options.progress && graph->options.progress(&graph->totals, graph->options.user) &&
        !run->stopped) {
        run->stopped = true;
        stop_from(run, stretch_at(run->queue.first));
    }
}

static void run_all(struct run *run)
{
    for (double next_tick = 0; run->expanding || run->length;) {
        if (clock_now() >= next_tick) {
            tick(run);
            next_tick = clock_now() + TICK_SECONDS;
        }
        while (run->expanding && run->length < run->window)
            expand_next(run);
        size_t length = run->length, count = 0, index;
        clsched_future *header = submit_opened(run), *front = retire_ended(run), *awaited[2];
        if (header)
            awaited[count++] = header;
        if (front)
            awaited[count++] = front;
        if (run->length == length)
            clsched_future_wait_any(awaited, count, TICK_SECONDS, &index);
    }
}

void graph_execute(clsched_graph *graph, clsched *s)
{
    clsched_stats stats = clsched_get_stats(s);
    /* Enough to keep every device and worker fed. The scheduler bounds the memory of what is in flight. */
    struct run run = {.graph = graph,
                      .shared = {.s = s, .overwrite = graph->options.overwrite},
                      .window = (size_t)4 * stats.devices + (size_t)2 * stats.workers + 4};
    if (stats.devices == 0) {
        report_failure(&graph->reporter, NULL, error_new(CLSCHED_NO_DEVICE, "%s", clsched_error(s)));
    } else {
        run.root = run.expanding =
            pass_new(NULL, &graph->program, &(struct scope){.params = &graph->params}, &run.shared);
        if (run.root)
            run_all(&run);
        else
            report_failure(&graph->reporter, NULL, error_no_memory());
    }
    /* Every failure has been reported through its future. */
    clsched_wait(s);

    clsched_graph_totals *totals = &graph->totals;
    totals->fft = run.shared.fft_engine;
    totals->skipped = totals->items - totals->done - totals->failed;
    if (run.stopped)
        error_keep_first(&graph->reporter.first, error_new(CLSCHED_CANCELLED, "the run was stopped"));
}
