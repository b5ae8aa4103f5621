/* A sweep takes an array, tile by tile, to the sinks that consume it. For each tile it submits the tasks that
 * make it, then those of every sink, and then releases it. So memory holds only the tiles on their way, and
 * sinks that are swept together share the work. The sweep chooses the tiles. */
#ifndef ARRAY_SWEEP_H
#define ARRAY_SWEEP_H

#include "array/array.h"

/* Tiles come in the order of their numbers. */
struct delivery {
    const struct grid *grid;
    size_t tile;
    bool last;
    struct region region;
    bool is_dealt;          /* other processes may write tiles as soon as the first has been taken */
    bool is_costly;         /* the grid is that of a costly array */
    clsched_buffer *buffer; /* lent, to be read; NULL if the sink has it, or another process makes it */
    const char *devices;    /* where it was made, if that was chosen; else NULL */
    bool pooled;            /* that was the tile's home */
};

enum appetite {
    WANTS_STREAM, /* tiles that overlap their transfers well */
    WANTS_STORE,  /* tiles to keep, which it does not read */
    WANTS_SHARES, /* likewise, and some for each device */
    WANTS_WHOLE,  /* one tile if that fits */
    WANTS_NOTHING,
};

/* Deals the tiles of one output among processes. One of them owns it, and the others help. */
struct dealer {
    bool helps;
    size_t crowd; /* how many may be expected to work on it, as of the last offer or draw */

    /* The owner's. It makes tile 0 itself. */
    void (*offer)(struct dealer *self, size_t tiles);

    /* A tile from `least` on that no one else has drawn, or SIZE_MAX. Those before `least` are not needed. */
    size_t (*draw)(struct dealer *self, size_t least);

    /* The owner's, when none are left to draw. Sets whether a helper is still at work, or gives its failure.
     */
    struct error *(*poll)(struct dealer *self, bool *is_pending);
};

struct sink {
    struct array *input; /* a reference, which the sweep gives up */
    struct region extent;
    struct error *(*take)(struct sink *sink, struct work *work, const struct delivery *delivery);
    size_t (*spare)(const struct sink *sink, const struct region *tile); /* bytes beside it; may be NULL */
    void (*free)(struct sink *sink);                                     /* may be NULL */

    enum appetite appetite;
    bool on_device;
    size_t unit[MAX_RANK]; /* tiles must be cut at multiples of this; 0 means 1 */

    /* For a sink that has some tiles from an earlier run: their grid, as it was delivered, and which they
     * are. A tile that all sinks have is not made. */
    const struct grid *earlier;
    bool was_costly;
    bool (*has)(const struct sink *sink, const struct grid *grid, size_t tile);

    /* May be NULL. A helper's sink takes tiles only on its `earlier` grid, and may be given none at all. */
    struct dealer *dealer;

    struct client *client;
    struct link link;
};

/* A sink for all of `input`, which it retains. */
struct sink sink_new(struct work *work, struct array *input,
                     struct error *(*take)(struct sink *, struct work *, const struct delivery *));

/* Each of these consumes its sinks, also on failure, and returns the work's first failure if the sweep did
 * not reach its end. It blocks while the work has many unfinished tasks. */

struct error *sweep_now(struct work *work, struct sink *sink);

/* Empties the list. Sinks of one shape are swept together. */
struct error *sweep_all(struct work *work, struct list *sinks);

/* Adds the sink to the work's own list, unless its input is one stored tile and it can be swept now. */
struct error *sweep_later(struct work *work, struct sink *sink);

/* Empties a list without sweeping it. */
void sinks_free(struct list *sinks);

#endif
