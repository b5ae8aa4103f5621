/* A host task for each tile of an array. */
#ifndef OPS_TILES_H
#define OPS_TILES_H

#include "ops/op.h"

/* What one task sees. */
struct tile {
    struct op_call *call;
    clsched_call *task;
    struct layout layout; /* of the whole array */
    struct region region;
    size_t count, before; /* the elements of this tile, and of the tiles before it */
    bool last;
    void *data, *scratch, *carry;
};

struct tile_tasks {
    const char *name;
    struct error *(*function)(const struct tile *tile);
    size_t scratch;        /* bytes */
    clsched_buffer *carry; /* op_consume_tiles only: passed from each task to the next; may be NULL */
};

/* Each task writes its tile of `call->result` whole. They may run at the same time. */
struct error *op_produce_tiles(struct op_call *call, const struct tile_tasks *tasks);

/* Each task reads its tile. They run in the order of the tiles, and none runs after one has failed. */
struct error *op_consume_tiles(struct op_call *call, const struct array *array,
                               const struct tile_tasks *tasks);

#endif
