#include "runtime/usage.h"

#include "base/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STAGES = 1024 };

/* Shares of the run above which something counts as kept busy, or as a large part of it. */
static const double BUSY = 0.8, LARGE = 0.3;

static struct stage *find_stage(struct usage *usage, const char *name)
{
    if (usage->recent && strcmp(usage->recent->name, name) == 0)
        return usage->recent;
    size_t size = strlen(name) + 1;
    struct stage *stage = table_get(&usage->stages, name, size);
    if (!stage && usage->stages.count < MOST_STAGES && (stage = calloc(1, sizeof *stage + size))) {
        memcpy(stage->name, name, size);
        if (!table_put(&usage->stages, name, size, stage)) {
            free(stage);
            return NULL;
        }
    }
    return usage->recent = stage;
}

void usage_add(struct usage *usage, const char *name, enum place place, double seconds, double end)
{
    usage->last = MAX(usage->last, end);
    usage->host_tasks += place != ON_DEVICE;
    struct stage *stage = find_stage(usage, name);
    if (!stage)
        return;
    *(place == ON_DEVICE ? &stage->on_devices : &stage->on_workers) += seconds;
    stage->in_lanes += place == IN_LANE ? seconds : 0;
}

void usage_extend(struct cover *cover, double start, double end)
{
    cover->seconds += MAX(end - MAX(start, cover->end), 0);
    cover->end = MAX(cover->end, end);
}

void usage_destroy(struct usage *usage)
{
    table_clear(&usage->stages, free);
}

struct leader {
    const char *name;
    double seconds, total;
};

static struct leader leader_by(const struct usage *usage, enum place place)
{
    struct leader leader = {"nothing"};
    for (size_t i = 0; i < usage->stages.capacity; i++) {
        const struct stage *stage = usage->stages.entries[i].value;
        double seconds = !stage               ? 0
                         : place == ON_DEVICE ? stage->on_devices
                         : place == IN_LANE   ? stage->in_lanes
                                              : stage->on_workers;
        leader.total += seconds;
        if (stage && seconds > leader.seconds)
            leader = (struct leader){stage->name, seconds, leader.total};
    }
    return leader;
}

static int percent(double share)
{
    return (int)lround(100 * MIN(share, 1));
}

/* Enough workers to keep up with the devices. */
static void advise_workers(const struct diagnosis *facts, double busy, char *text, size_t size)
{
    int wanted = facts->devices ? (int)lround(facts->workers / MAX(busy, 0.1)) : facts->cores;
    if (wanted <= facts->workers)
        snprintf(text, size, "only more cores, or less work for each task, would help");
    else
        snprintf(text, size, "try --workers %d%s", wanted,
                 wanted > facts->cores ? " with that many cores" : "");
}

size_t usage_describe(const struct diagnosis *facts, char *text, size_t size)
{
#define SAY(...) (size_t) snprintf(text, size, __VA_ARGS__)
    const struct usage *usage = facts->usage;
    double span = usage->last - usage->first;
    if (!usage->first || span <= 0)
        return SAY("no task ran");
    struct leader device = leader_by(usage, ON_DEVICE), lane = leader_by(usage, IN_LANE);
    struct leader worker = leader_by(usage, ON_WORKER);
    double busy = facts->busy / span, working = worker.total / (span * facts->workers);
    double setup = usage->setup.seconds + MAX(facts->started_at - usage->first, 0);
    const char *devices = facts->devices > 1 ? "the devices" : facts->gpu ? "the GPU" : "the CPU device";
    char idle[64] = "", advice[64], workers[32] = "the one worker";
    if (facts->devices)
        snprintf(idle, sizeof idle, " while %s %s %d%% idle", devices, facts->devices > 1 ? "were" : "was",
                 100 - percent(busy));
    if (facts->workers > 1)
        snprintf(workers, sizeof workers, "all %d workers", facts->workers);
    advise_workers(facts, busy, advice, sizeof advice);

    if (busy >= BUSY)
        return SAY("%s kept %s busy %d%% of the time: only %s would help", device.name, devices,
                   percent(busy), facts->gpu ? "a faster or a further GPU" : "a GPU");
    if (lane.seconds >= BUSY * span)
        return SAY(
            "%s ran one task at a time for %d%% of the run%s: if it is thread-safe, take it out of its lane "
            "(ordered: false)",
            lane.name, percent(lane.seconds / span), idle);
    if (working >= BUSY)
        return SAY("%s kept %s busy%s: %s", worker.name, workers, idle, advice);
    if (facts->copying >= BUSY * span)
        return SAY(
            "copies to and from %s took %d%% of the time%s: do more on the device for each copy, or copy a "
            "smaller dtype",
            devices, percent(facts->copying / span), idle);
    if (facts->spilled && usage->moving.seconds >= LARGE * span)
        return SAY("spilling to disk took %d%% of the time%s: try a larger --host-memory",
                   percent(usage->moving.seconds / span), idle);
    if (setup >= LARGE * span)
        return SAY(
            "starting up and compiling took %d%% of the time: a longer run, or one that finds its kernels "
            "cached, loses less",
            percent(setup / span));
    if (MAX(facts->short_of_host, facts->short_of_device) >= LARGE)
        return SAY("tasks waited for memory%s: try a larger --%s-memory", idle,
                   facts->short_of_host > facts->short_of_device ? "host" : "device");
    return SAY(
        "%s took the most time, but tasks waited for each other, and the workers were %d%% idle%s: more "
        "independent work would help",
        device.seconds > worker.seconds ? device.name : worker.name, 100 - percent(working), idle);
#undef SAY
}
