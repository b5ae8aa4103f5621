#include "runtime/dispatcher.h"

#include "base/clock.h"
#include "runtime/fault.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* A dispatcher spins this long after anything happened, since the next thing often follows at once. */
static const double SPIN_SECONDS = 100e-6;

/* While it has commands to enqueue, it polls no more often than this. */
static const double BUSY_POLL_SECONDS = 20e-6;

enum { MOST_SUSPECTS = 64 };

static void fail(struct dispatcher *self, struct flight *flight, struct error *error)
{
    const struct step *step = flight->step;
    flight->error = step->task
                        ? job_blame(self->s, job_of(step), error)
                        : error_wrap(error, "a transfer on %s", self->s->facts[self->device].info.name);
}

static void forget_rounds(struct dispatcher *self)
{
    for (int i = 0; i < ROUNDS_AHEAD; i++) {
        if (self->rounds[i])
            clReleaseEvent(self->rounds[i]);
        self->rounds[i] = NULL;
    }
    self->repeating = NULL;
    self->round = 0;
}

/* A step that fails may have left commands on the queue, so it too is tracked until they are over. */
static void enqueue(struct dispatcher *self, struct flight *flight, struct error *error)
{
    bool again = false, is_compute = flight->step->queue == QUEUE_COMPUTE;
    struct track *track = &self->tracks[flight->step->queue];
    if (!error)
        error = flight_enqueue(self->s, flight, is_compute ? self->round : 0, &again);
    flight->is_running |= !error;
    if (again && !error)
        error = track_mark(track, &self->rounds[self->round++ % ROUNDS_AHEAD]);
    if (again && !error) {
        self->repeating = flight;
        return;
    }
    if (is_compute && self->round)
        forget_rounds(self);
    if (error)
        fail(self, flight, error);
    else
        list_append(&self->queued, &flight->report);
    track_add(track, flight);
}

static void start(struct dispatcher *self, struct flight *flight, double now)
{
    struct track *track = &self->tracks[flight->step->queue];
    struct error *error = context_start(self->s->devices[self->device].context);
    if (!error && flight_needs_helper(self->s, flight)) {
        if (flight->step->queue == QUEUE_COMPUTE)
            error = track_mark(track, &flight->marker);
        if (!error) {
            list_append(&self->for_helpers, &flight->report);
            return;
        }
    }
    flight->enqueued_at = now;
    flight->wants_event |= track_wants_event(track, flight);
    enqueue(self, flight, error);
}

static bool continue_rounds(struct dispatcher *self)
{
    cl_event *oldest = &self->rounds[self->round % ROUNDS_AHEAD];
    struct error *error = NULL;
    if (*oldest && !event_is_over(*oldest, &error))
        return false;
    if (*oldest)
        clReleaseEvent(*oldest);
    *oldest = NULL;
    enqueue(self, self->repeating, error);
    return true;
}

/* True if it did anything. */
static bool start_steps(struct dispatcher *self, double now)
{
    bool started = self->repeating && continue_rounds(self);
    for (int q = 0; q < QUEUE_COUNT; q++) {
        for (; self->unstarted[q].first && !(q == QUEUE_COMPUTE && self->repeating); started = true)
            start(self, LIST_POP(&self->unstarted[q], struct flight, link), now);
    }
    return started;
}

static bool poll_tracks(struct dispatcher *self, bool idle)
{
    for (int q = 0; q < QUEUE_COUNT; q++)
        track_poll(&self->tracks[q], idle, &self->ended);
    return self->ended.first != NULL;
}

/* Flights that ended with one event share its fault, and any of them may have been running. The first such
 * group that can have stopped the device is taken, since a driver may also fail events that were over. */
static void name_suspects(struct dispatcher *self)
{
    struct task *tasks[MOST_SUSPECTS];
    const struct error *fault = NULL;
    int count = 0;
    LIST_EACH (flight, &self->ended, struct flight, link) {
        struct task *task = flight->step->task;
        if (!flight->fault || flight->step->queue != QUEUE_COMPUTE || (count && flight->fault != fault))
            continue;
        fault = flight->fault;
        if (task && task->code && flight->is_running && count < MOST_SUSPECTS)
            tasks[count++] = task;
    }
    enum health health = fault ? fault_examine(self->s, self->device, fault) : DEVICE_WORKS;
    self->has_named_suspects = health != DEVICE_WORKS;
    if (health == DEVICE_STOPPED)
        plan_suspect(self->s->plan, tasks, count);
}

/* With the lock. Leaves the ended flights to be released after it. */
static void report(struct dispatcher *self)
{
    clsched *s = self->s;
    for (struct flight *flight; (flight = LIST_POP(&self->queued, struct flight, report));)
        plan_queued(s->plan, flight->step, flight->event ? flight : NULL);
    for (struct flight *flight; (flight = LIST_POP(&self->for_helpers, struct flight, report));)
        flight_hand_to_helper(s, flight);
    if (!self->has_named_suspects)
        name_suspects(self);
    LIST_EACH (flight, &self->ended, struct flight, link) {
        if (flight->fault && !flight->error)
            fail(self, flight, error_retain(flight->fault));
        const struct step *step = flight->step;
        self->totals[step->queue] = self->tracks[step->queue].totals;
        if (step->task) {
            usage_add(&s->usage, step->task->name, ON_DEVICE, flight->seconds, flight->ended_at);
            timeline_add_busy(s->timeline, 1 + self->device, flight->ended_at - flight->seconds,
                              flight->ended_at);
        }
        if (flight->error)
            fault_report(s, flight->step, flight->error, flight->was_called);
        else
            plan_ended(s->plan, flight->step, NULL, flight->seconds);
    }
    runtime_pump(s);
}

static void take_mail(struct dispatcher *self)
{
    for (struct flight *flight; (flight = LIST_POP(&self->inbox, struct flight, link));) {
        flight->wants_event = flight->step->wants_fence;
        list_append(&self->unstarted[flight->step->queue], &flight->link);
    }
    atomic_store_explicit(&self->has_mail, false, memory_order_relaxed);
}

/* How long to sleep before the next poll: 0 to spin, negative if there is nothing to poll. */
static double patience(const struct dispatcher *self, double now)
{
    double quiet = now - self->active_at;
    if (quiet < SPIN_SECONDS)
        return 0;
    double seconds = self->repeating ? track_backoff(quiet) : -1;
    for (int q = 0; q < QUEUE_COUNT; q++) {
        double own = track_patience(&self->tracks[q], now);
        if (own >= 0 && (seconds < 0 || own < seconds))
            seconds = own;
    }
    return seconds;
}

/* Returns false when the thread is to end. */
static bool exchange(struct dispatcher *self, double sleep_seconds)
{
    runtime_lock_promptly(self->s);
    report(self);
    if (sleep_seconds != 0 && !self->inbox.first && !self->stopping) {
        self->sleeping = true;
        runtime_sleep(self->s, &self->wake, sleep_seconds < 0 ? 1e6 : sleep_seconds);
        self->sleeping = false;
    }
    take_mail(self);
    bool goes_on = !self->stopping;
    runtime_unlock(self->s);
    for (struct flight *flight; (flight = LIST_POP(&self->ended, struct flight, link));)
        flight_release(flight);
    return goes_on;
}

static void *dispatch(void *argument)
{
    struct dispatcher *self = argument;
    prctl(PR_SET_TIMERSLACK, 1000UL);
    struct device *device = &self->s->devices[self->device];
    error_release(context_start(device->context));
    trace_name_group(self->s->trace, self->device + 1, device->facts->info.name);
    for (int q = 0; q < QUEUE_COUNT; q++)
        track_init(&self->tracks[q], self->s, self->device, q);
    double polled_at = 0, sleep_seconds = 0;
    for (bool news = true; !news || exchange(self, sleep_seconds);) {
        double now = clock_now();
        bool started = start_steps(self, now), ended = false;
        if (!started || now - polled_at > BUSY_POLL_SECONDS) {
            ended = poll_tracks(self, !started || self->repeating);
            polled_at = now;
        }
        if (started || ended)
            self->active_at = clock_now();
        sleep_seconds = started || ended ? 0 : patience(self, now);
        news = started || ended || sleep_seconds != 0 || self->has_mail;
        if (!news)
            sched_yield();
    }
    return NULL;
}

static struct error *ensure_thread(struct dispatcher *self)
{
    struct error *error =
        self->started ? NULL : thread_start(&self->thread, "clsched-device", dispatch, self);
    self->started = !error;
    return error;
}

struct error *dispatchers_start(clsched *s)
{
    s->dispatchers = calloc((size_t)s->device_count, sizeof *s->dispatchers);
    struct error *error = s->dispatchers ? NULL : error_no_memory();
    for (int d = 0; d < s->device_count && !error; d++) {
        s->dispatchers[d] = (struct dispatcher){s, d, .wake = PTHREAD_COND_INITIALIZER};
        if (!s->config.devices[d].reserve)
            error = ensure_thread(&s->dispatchers[d]);
    }
    return error;
}

static void alert(struct dispatcher *self)
{
    atomic_store_explicit(&self->has_mail, true, memory_order_relaxed);
    if (self->sleeping)
        pthread_cond_signal(&self->wake);
    self->sleeping = false;
}

void dispatcher_return(clsched *s, struct flight *flight)
{
    struct dispatcher *self = &s->dispatchers[flight->step->device];
    list_append(&self->inbox, &flight->link);
    alert(self);
}

struct error *dispatcher_post(clsched *s, struct flight *flight)
{
    struct error *error = ensure_thread(&s->dispatchers[flight->step->device]);
    if (!error)
        dispatcher_return(s, flight);
    return error;
}

void dispatchers_stop(clsched *s)
{
    for (int d = 0; s->dispatchers && d < s->device_count; d++) {
        struct dispatcher *self = &s->dispatchers[d];
        if (!self->started)
            continue;
        self->stopping = true;
        alert(self);
        runtime_unlock(s);
        pthread_join(self->thread, NULL);
        runtime_lock(s);
    }
}
