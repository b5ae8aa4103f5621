/* A sweep whose steps are dealt among processes. Which of them are ours is not known ahead, so each is listed
 * and submitted by itself, and the next is drawn only when few are unfinished. */
#include "array/sweep/internal.h"

#include "base/clock.h"

static const double POLL_SECONDS = 0.002;

enum { MOST_AHEAD = 64 };

/* If several sinks want the tiles, the owner would have to make them all anyway. */
struct dealer *dealt_by(const struct sweep *sweep)
{
    const struct sink *sink = first_sink(sweep);
    if (!sink->dealer || sweep->roots.count > 1 || grid_tiles(&sweep->steps) == 1)
        return NULL;
    bool suits =
        sink->dealer->helps ? sink->earlier && grid_equal(sink->earlier, &sweep->steps) : !sink->input->tiles;
    return suits ? sink->dealer : NULL;
}

static size_t draw_after(const struct sweep *sweep, size_t step)
{
    size_t count = grid_tiles(&sweep->steps);
    do {
        while (++step < count && sink_has(first_sink(sweep), &sweep->steps, step)) {
        }
        step = sweep->dealer->draw(sweep->dealer, step);
    } while (step < count && sink_has(first_sink(sweep), &sweep->steps, step));
    return step;
}

static struct error *make_step(struct sweep *sweep, size_t step)
{
    struct region region = grid_tile(&sweep->steps, step);
    sources_forget(sweep);
    sweep->round = ROUND_LIST;
    if (!parts_plan(sweep, &region))
        return error_no_memory();
    sweep->round = ROUND_SUBMIT;
    return step_submit(sweep, step, true);
}

/* How many of our steps may be unfinished once the one after `step` is drawn. A costly step is read, computed
 * and written, each in its turn, and cheap ones also keep the workers busy. But the last few are left to all.
 */
static size_t steps_ahead(const struct sweep *sweep, size_t step)
{
    const struct budgets *budgets = sweep->work->budgets;
    size_t ahead = 1 + 2 * (size_t)budgets->device_count +
                   (first_sink(sweep)->input->costly ? 0 : (size_t)budgets->workers);
    size_t crowd = sweep->dealer->crowd,
           even = crowd > 1 ? divide_up(grid_tiles(&sweep->steps) - step, crowd) : ahead;
    return MIN(MIN(ahead, even), MOST_AHEAD);
}

struct error *dealt_sweep(struct sweep *sweep)
{
    struct work *work = sweep->work;
    struct dealer *dealer = sweep->dealer;
    size_t count = grid_tiles(&sweep->steps), made = 0, marks[MOST_AHEAD] = {0};
    /* A stored tile may be wanted again by a step that is not yet drawn. */
    VEC_EACH (source, &sweep->sources)
        source->dying_references = 0;
    size_t own = dealer->helps ? draw_after(sweep, 0) : 0;
    if (own >= count)
        return NULL;
    struct error *error = NULL;
    for (size_t step = 0; step < count && !error; step++) {
        bool is_made = step == own && !sink_has(first_sink(sweep), &sweep->steps, step);
        error = is_made ? make_step(sweep, step) : step_submit(sweep, step, false);
        if (!error && step == 0 && !dealer->helps)
            dealer->offer(dealer, count);
        if (error || step != own || step + 1 == count)
            continue;
        marks[made++ % MOST_AHEAD] = work->submitted;
        size_t ahead = steps_ahead(sweep, step);
        work_wait_for_first(work, made < ahead ? 0 : marks[(made - ahead) % MOST_AHEAD]);
        own = draw_after(sweep, step);
    }
    return error;
}

struct error *dealt_await_helpers(struct sweep *sweep)
{
    struct work *work = sweep->work;
    struct error *error = NULL;
    bool is_pending = !sweep->dealer->helps;
    while (is_pending && !(error = sweep->dealer->poll(sweep->dealer, &is_pending)) && is_pending) {
        clock_sleep(POLL_SECONDS);
        work->tick(work->user);
        if (work->cancelled)
            return error_new(CLSCHED_CANCELLED, "cancelled");
    }
    if (error && error->status == CLSCHED_CANCELLED)
        work_cancel(work);
    return error;
}
