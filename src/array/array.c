#include "array/array.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

struct error *array_init(struct array *array, clsched *s, const struct layout *layout,
                         const size_t *tile_shape)
{
    *array = (struct array){.layout = *layout};
    size_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        array->tile_shape[axis] = tile_shape ? tile_shape[axis] : layout->shape[axis];
        count *= divide_up(layout->shape[axis], array->tile_shape[axis]);
    }
    array->tiles = calloc(count, sizeof *array->tiles);
    if (!array->tiles)
        return error_no_memory();
    for (; array->tile_count < count; array->tile_count++) {
        struct region region = array_tile_region(array, array->tile_count);
        size_t bytes = saturating_multiply(region_count(layout, &region), DTYPES[layout->dtype].size);
        array->tiles[array->tile_count] = clsched_buffer_new(s, bytes, NULL);
        if (!array->tiles[array->tile_count]) {
            array_release(array);
            return error_no_memory();
        }
    }
    return NULL;
}

struct region array_tile_region(const struct array *array, size_t tile)
{
    struct region region = {0};
    for (int axis = array->layout.rank - 1; axis >= 0; axis--) {
        size_t length = array->layout.shape[axis], step = array->tile_shape[axis];
        size_t tiles = divide_up(length, step);
        region.start[axis] = tile % tiles * step;
        region.shape[axis] = MIN(step, length - region.start[axis]);
        tile /= tiles;
    }
    return region;
}

void array_release(struct array *array)
{
    for (size_t tile = 0; tile < array->tile_count; tile++)
        clsched_buffer_release(array->tiles[tile]);
    free(array->tiles);
    *array = (struct array){0};
}
