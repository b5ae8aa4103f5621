/* What a handle's memory allows, as tiles are chosen by it. A device that is retired or runs out of
 * memory gives new budgets, and the old ones stay as they are until the handle closes. */
#ifndef ARRAY_BUDGETS_H
#define ARRAY_BUDGETS_H

#include "base/error.h"

enum { BUDGETS_MOST_DEVICES = 64, HOME_TURNS = 16 };

/* For one task, in bytes. */
struct room {
    size_t total, largest; /* of all its buffers, and of any one */
};

/* The main devices are those not in reserve. */
struct budgets {
    struct room host;
    struct room device;   /* what every main device has */
    struct room roomiest; /* of all devices */
    size_t pool;          /* the main devices' own memory together */
    int workers, device_count;
    bool in_host; /* a main device works within the host's budget */
    bool has_gpu; /* among the main devices */
    bool fp64;    /* every main device has it */

    /* Larger tiles gain nothing: those that pass through the host, and those that stay on the devices. */
    size_t streamed_tile, stored_tile;

    char selectors[BUDGETS_MOST_DEVICES][4]; /* of the main devices */
    uint8_t homes[BUDGETS_MOST_DEVICES * HOME_TURNS];
};

/* NULL if the handle is broken, or has recorded that there is no memory. */
const struct budgets *budgets_of(clsched *s);

/* The device, among the main ones, where a tile of a pooled array stays. Each gets its share by budget. */
static inline int budgets_home(const struct budgets *budgets, size_t tile)
{
    return budgets->homes[tile % ((size_t)budgets->device_count * HOME_TURNS)];
}

/* The `devices` of a task that is wanted on `home`, which may be NULL, and may need double precision. */
static inline const char *budgets_selector(const struct budgets *budgets, const char *home, bool fp64)
{
    return fp64 && !(home && budgets->fp64) ? "fp64" : home;
}

/* The size of a work-group that shares a run of elements. A CPU is far quicker when one work-item has all of
 * it. */
static inline size_t budgets_sharers(const struct budgets *budgets)
{
    return budgets->has_gpu ? 256 : 1;
}

/* Whether a stored array would crowd one device, and fits on all of them together. */
static inline bool budgets_should_pool(const struct budgets *budgets, size_t bytes)
{
    return budgets->device_count > 1 && !budgets->in_host && bytes > budgets->device.total / 4 &&
           bytes <= budgets->pool;
}

static inline bool room_holds(struct room room, struct room need)
{
    return need.total <= room.total && need.largest <= room.largest;
}

/* NULL if the host, or else some device, has the room. The message is `what` and the budget that would do. */
struct error *budgets_check(const struct budgets *budgets, bool on_device, struct room need,
                            const char *what);

#endif
