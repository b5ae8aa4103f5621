/* What a handle reports of itself: totals, the bottleneck, its timeline and its trace. */
#include "base/clock.h"
#include "base/host.h"
#include "runtime/dispatcher.h"
#include "runtime/staging.h"

#include <stdio.h>

clsched_stats clsched_get_stats(clsched *s)
{
    if (!s || s->broken)
        return (clsched_stats){0};
    runtime_lock(s);
    clsched_stats stats = {.workers = s->options.workers,
                           .devices = s->device_count,
                           .host_budget = s->options.host_memory,
                           .host_peak_bytes = plan_totals(s->plan, SPACE_HOST).peak + staging_size(s),
                           .staging_bytes = staging_size(s),
                           .host_tasks = s->usage.host_tasks,
                           .spilled_bytes = plan_totals(s->plan, SPACE_DISK).received,
                           .device_changes = plan_device_changes(s->plan),
                           .saturated = plan_is_saturated(s->plan)};
    runtime_unlock(s);
    return stats;
}

clsched_device_stats clsched_get_device_stats(clsched *s, int i)
{
    if (!s || s->broken || i < 0 || i >= s->device_count)
        return (clsched_device_stats){0};
    runtime_lock(s);
    struct space_totals memory = plan_totals(s->plan, SPACE_DEVICE + i);
    struct track_totals work = s->dispatchers[i].totals[QUEUE_COMPUTE];
    struct device_state state = plan_device_state(s->plan, i);
    clsched_device_stats stats = {.info = s->facts[i].info,
                                  .reserve = state.reserve,
                                  .budget = state.budget,
                                  .largest_buffer = s->config.devices[i].largest,
                                  .peak_bytes = memory.peak,
                                  .tasks = work.tasks,
                                  .uploaded_bytes = memory.received,
                                  .downloaded_bytes = memory.sent,
                                  .busy_seconds = work.busy_seconds,
                                  .span_seconds = work.last_end - work.first_start,
                                  .retired = state.retired};
    if (state.cause)
        snprintf(stats.note, sizeof stats.note, "%s", state.cause->message);
    runtime_unlock(s);
    return stats;
}

static double share_that_waited(const clsched *s, int space)
{
    struct space_totals totals = plan_totals(s->plan, space);
    return totals.admitted ? (double)totals.waited / (double)totals.admitted : 0;
}

static void add_device(const clsched *s, int d, struct diagnosis *facts)
{
    const struct track_totals *totals = s->dispatchers[d].totals;
    double waited = share_that_waited(s, SPACE_DEVICE + d);
    facts->devices++;
    facts->started_at = MAX(facts->started_at, s->devices[d].context->started_at);
    facts->gpu |= s->facts[d].info.gpu;
    facts->busy += (totals[QUEUE_COMPUTE].busy_seconds - facts->busy) / facts->devices;
    double copying = MAX(totals[QUEUE_UPLOAD].busy_seconds, totals[QUEUE_READBACK].busy_seconds);
    facts->copying += (copying - facts->copying) / facts->devices;
    facts->short_of_device = MAX(facts->short_of_device, waited);
}

size_t clsched_bottleneck(clsched *s, char *text, size_t size)
{
    if (!s || s->broken)
        return usage_describe(&(struct diagnosis){&(struct usage){0}}, text, size);
    struct diagnosis facts = {&s->usage, s->options.workers, host_cores()};
    runtime_lock(s);
    facts.spilled = plan_totals(s->plan, SPACE_DISK).received > 0;
    facts.short_of_host = share_that_waited(s, SPACE_HOST);
    /* A CPU device that did a little beside a GPU is not what limits the run. */
    for (int d = 0; d < s->device_count && (s->facts[d].info.gpu || !facts.gpu); d++)
        if (s->dispatchers[d].totals[QUEUE_COMPUTE].tasks)
            add_device(s, d, &facts);
    size_t length = usage_describe(&facts, text, size);
    runtime_unlock(s);
    return length;
}

int clsched_get_stages(clsched *s, clsched_stage *stages, int capacity)
{
    if (!s || s->broken)
        return 0;
    int count = 0;
    runtime_lock(s);
    for (size_t i = 0; i < s->usage.stages.capacity; i++) {
        const struct stage *stage = s->usage.stages.entries[i].value;
        if (stage && count++ < capacity)
            stages[count - 1] = (clsched_stage){stage->name, stage->on_workers, stage->on_devices};
    }
    runtime_unlock(s);
    return count;
}

clsched_timeline clsched_get_timeline(clsched *s, int device)
{
    clsched_timeline timeline = {0};
    if (!s || s->broken || !s->timeline || device < CLSCHED_HOST || device >= s->device_count)
        return timeline;
    runtime_lock(s);
    timeline_read(s->timeline, 1 + device, device == CLSCHED_HOST ? s->options.workers : 1, clock_now(),
                  &timeline);
    runtime_unlock(s);
    return timeline;
}

void stats_note_memory(clsched *s)
{
    for (int space = 0; space < SPACE_DEVICE + s->device_count; space++) {
        size_t used = plan_totals(s->plan, space).used;
        if (used == s->traced_memory[space])
            continue;
        int row = MAX(space - SPACE_DEVICE + 1, 0);
        s->traced_memory[space] = used;
        trace_counter(s->trace, row, space == SPACE_DISK ? "spilled" : "memory", used);
        if (row || space == SPACE_HOST)
            timeline_set_bytes(s->timeline, row, clock_now(), used + (row ? 0 : staging_size(s)));
    }
}

int clsched_trace_finish(clsched *s)
{
    if (!s || s->broken)
        return s ? s->broken->status : CLSCHED_NO_MEMORY;
    struct error *error = trace_finish(s->trace);
    return error ? runtime_refuse(s, error) : 0;
}
