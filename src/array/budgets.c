#include "array/budgets.h"

#include "base/text.h"
#include "base/util.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* A CPU is fastest on tiles that stay in its cache, and a GPU on those that outlast the cost of a launch. */
static const size_t CPU_TILE = 4 * MIB, GPU_TILE = 64 * MIB, LARGEST_STORED_TILE = 512 * MIB;

/* A device that is nine tenths full of tiles still has room for those that its tasks are writing. */
enum { STORED_TILES_IN_BUDGET = 48 };

/* Each turn goes to the device that is furthest behind its share. */
static void deal_homes(struct budgets *self, const size_t *shares)
{
    int dealt[BUDGETS_MOST_DEVICES] = {0};
    for (int turn = 0; turn < self->device_count * HOME_TURNS; turn++) {
        int next = 0;
        for (int d = 1; d < self->device_count; d++)
            if ((dealt[d] + 1.0) / (double)shares[d] < (dealt[next] + 1.0) / (double)shares[next])
                next = d;
        self->homes[turn] = (uint8_t)next;
        dealt[next]++;
    }
}

/* Leaves `device_count` at 0 if it passes over them all. */
static void measure(clsched *s, struct budgets *self, clsched_stats stats, bool with_retired)
{
    size_t host = stats.host_budget - stats.staging_bytes, shares[BUDGETS_MOST_DEVICES] = {0};
    *self = (struct budgets){
        .host = {host, host}, .device = {SIZE_MAX, SIZE_MAX}, .workers = stats.workers, .fp64 = true};
    for (int d = 0; d < stats.devices; d++) {
        clsched_device_stats device = clsched_get_device_stats(s, d);
        if (device.retired && !with_retired)
            continue;
        struct room room = {device.budget ? device.budget : host, device.largest_buffer};
        self->roomiest = room.total > self->roomiest.total ? room : self->roomiest;
        if (device.reserve)
            continue;
        self->device =
            (struct room){MIN(self->device.total, room.total), MIN(self->device.largest, room.largest)};
        self->pool += device.budget;
        self->in_host |= !device.budget;
        self->fp64 &= device.info.fp64;
        self->has_gpu |= device.info.gpu;
        shares[self->device_count] = room.total;
        snprintf(self->selectors[self->device_count++], sizeof *self->selectors, "%d", device.info.index);
    }
    self->streamed_tile = self->has_gpu ? GPU_TILE : CPU_TILE;
    self->stored_tile = MIN(MIN(self->device.total, host) / STORED_TILES_IN_BUDGET,
                            self->in_host ? GPU_TILE : LARGEST_STORED_TILE);
    deal_homes(self, shares);
}

struct edition {
    struct budgets budgets;
    uint64_t device_changes;
    struct edition *older;
};

struct editions {
    pthread_mutex_t lock;
    struct edition *newest;
};

static void start(clsched *s, void *state)
{
    (void)s;
    pthread_mutex_init(&((struct editions *)state)->lock, NULL);
}

static void stop(void *state)
{
    struct editions *self = state;
    for (struct edition *each; (each = self->newest); free(each))
        self->newest = each->older;
}

/* With no device left, work goes on as far as its first task for one, which then says so. */
static bool add_edition(clsched *s, struct editions *self, clsched_stats stats)
{
    struct edition *edition = malloc(sizeof *edition);
    if (!edition)
        return false;
    measure(s, &edition->budgets, stats, false);
    if (!edition->budgets.device_count)
        measure(s, &edition->budgets, stats, true);
    edition->device_changes = stats.device_changes;
    edition->older = self->newest;
    self->newest = edition;
    return true;
}

const struct budgets *budgets_of(clsched *s)
{
    static const clsched_attachment KIND = {"clsched budgets", sizeof(struct editions), start, stop};
    struct editions *self = clsched_attach(s, &KIND);
    if (!self)
        return NULL;
    pthread_mutex_lock(&self->lock);
    clsched_stats stats = clsched_get_stats(s);
    if ((!self->newest || self->newest->device_changes != stats.device_changes) &&
        !add_edition(s, self, stats) && !self->newest)
        clsched_fail(s, CLSCHED_NO_MEMORY, "%s", error_no_memory()->message);
    const struct budgets *budgets = self->newest ? &self->newest->budgets : NULL;
    pthread_mutex_unlock(&self->lock);
    return budgets;
}

struct error *budgets_check(const struct budgets *budgets, bool on_device, struct room need, const char *what)
{
    struct room room = on_device ? budgets->roomiest : budgets->host;
    if (room_holds(room, need))
        return NULL;
    if (need.total <= room.total)
        return error_new(CLSCHED_NO_MEMORY, "%s, with a buffer of %s, but a device's largest is %s", what,
                         size_text(need.largest).text, size_text(room.largest).text);
    /* The runtime keeps up to a sixteenth of a budget for itself, and sizes are shown rounded. */
    size_t enough = saturating_add(need.total, need.total / 8);
    bool own_memory = on_device && !budgets->in_host;
    return error_new(CLSCHED_NO_MEMORY,
                     "%s, which takes %s, but the %s memory budget allows %s; a budget of %s would do", what,
                     size_text(need.total).text, own_memory ? "device" : "host",
                     size_text(own_memory ? budgets->device.total : room.total).text, size_text(enough).text);
}
