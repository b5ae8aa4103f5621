/* An array is a grid of tiles, and a tile is a buffer that holds its region in C order. */
#ifndef ARRAY_ARRAY_H
#define ARRAY_ARRAY_H

#include "array/layout.h"
#include "base/error.h"

struct array {
    struct layout layout;
    size_t tile_shape[MAX_RANK]; /* the last tile on an axis may be shorter */
    size_t tile_count;
    clsched_buffer **tiles; /* in C order over the grid */
};

/* Makes an array of zeros, which takes no memory yet. A NULL `tile_shape` means one tile. */
struct error *array_init(struct array *array, clsched *s, const struct layout *layout,
                         const size_t *tile_shape);

struct region array_tile_region(const struct array *array, size_t tile);

/* Releases the tiles. A zeroed array is ignored. */
void array_release(struct array *array);

#endif
