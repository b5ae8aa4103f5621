/* Ops that make or consume an array by a host function for each tile. */
#ifndef OPS_TILES_H
#define OPS_TILES_H

#include "array/sweep.h"
#include "io/partial.h"
#include "ops/op.h"

/* What one task sees. */
struct tile {
    struct op_call *call;
    clsched_call *task;
    struct layout layout; /* of the whole array */
    struct region region;
    size_t count; /* of its elements */
    bool first, last;
    size_t index; /* in a sink's grid */
    bool is_had;  /* from an earlier run or another process; only `start` and `merge` are called for it */
    void *data, *scratch, *part, *carry;
};

typedef struct error *tile_function(const struct tile *tile);
typedef size_t tile_bytes(const struct op_call *call, const struct layout *layout, const struct region *tile);

struct tile_source {
    const char *name;
    tile_function *function; /* writes any region whole, perhaps several at once; NULL leaves zeros */
    tile_bytes *scratch;     /* may be NULL */
    size_t unit[MAX_RANK];   /* as in struct array */
    bool whole_units;        /* the function is given no part of a unit */
};

/* Makes the call's result a lazy array. */
struct error *op_produce(struct op_call *call, const struct tile_source *source);

/* `start` comes before the first tile, `function` reads each tile and may leave a `part`, and `merge` takes
 * those in the order of the tiles. Nothing is merged after a failure. Only `function` is required. */
struct tile_sink {
    const char *name;
    tile_function *function;
    tile_bytes *scratch, *part;
    tile_function *start, *merge;

    /* In place of `function`: submits the tasks that write the part on a device. */
    struct error *(*on_device)(struct work *work, const struct layout *layout, const struct delivery *tile,
                               clsched_buffer *part);

    /* Consumed. The first tile's task writes all of it, and it goes on to the next, but not to a parallel
     * function. */
    clsched_buffer *carry;

    bool parallel;         /* else `function` too runs in the order of the tiles */
    size_t unit[MAX_RANK]; /* as in struct sink */

    /* For a parallel sink that can be taken up again. Its plan is set before `start` is called. */
    const struct partial *partial;
    struct partial_plan *plan;
    struct dealer *dealer; /* as in struct sink; `start` may then be called outside a task */
};

/* Leaves a sink for the call's first input with its work. */
struct error *op_consume(struct op_call *call, const struct tile_sink *sink);

#endif
