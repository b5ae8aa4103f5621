/* Making arrays, reading them, and their tiles. */
#include "array/api/api.h"

#include "array/cells.h"
#include "array/convert.h"
#include "array/identity.h"
#include "array/keep.h"

#include <math.h>
#include <string.h>

_Static_assert((int)CLSCHED_MOST_AXES == MAX_RANK && (int)CLSCHED_FLOAT64 == DTYPE_FLOAT64 + 1,
               "as in array.h");

/* Hashing a larger array would slow everyone down for the few who cache its cells. */
static const size_t LARGEST_IDENTIFIED = 64 * MIB;

#define WRONG(...) error_new(CLSCHED_INVALID, __VA_ARGS__)

struct error *call_begin_on(struct work *work, const clsched_array *handle)
{
    struct error *error = call_begin(work, handle ? handle->s : NULL);
    return error ? error : handle_check(work->s, handle);
}

struct error *dtype_from_public(clsched_dtype given, enum dtype *dtype)
{
    if (given < CLSCHED_UINT8 || given > CLSCHED_FLOAT64)
        return WRONG("%d is no dtype; give one such as CLSCHED_FLOAT32", (int)given);
    *dtype = (enum dtype)(given - CLSCHED_UINT8);
    return NULL;
}

struct error *layout_from_public(const clsched_layout *given, struct layout *layout)
{
    int rank = MAX_RANK;
    while (given && rank > 0 && !given->shape[rank - 1])
        rank--;
    if (!given || !rank)
        return WRONG("the layout needs a shape");
    *layout = layout_plain(DTYPE_UINT8, rank, given->shape);
    memcpy(layout->voxel, given->voxel, sizeof layout->voxel);
    if (*given->axes)
        memcpy(layout->axes, given->axes, MAX_RANK);
    struct error *error = dtype_from_public(given->dtype, &layout->dtype);
    if (!error && *given->axes && (strlen(layout->axes) != (size_t)rank || !axes_are_in_order(layout->axes)))
        error = WRONG("the axes must be %d letters of tczyx, in that order, which '%s' is not", rank,
                      layout->axes);
    if (!error && (layout_bytes(layout) == 0 || layout_bytes(layout) > INT64_MAX))
        error = WRONG("%s is empty, or too large for any machine", layout_text(layout).text);
    return error;
}

static struct error *region_from_public(const struct layout *layout, const clsched_region *given,
                                        struct region *region)
{
    *region = layout_whole(layout);
    for (int axis = 0; given && axis < MAX_RANK; axis++) {
        size_t length = axis < layout->rank ? layout->shape[axis] : 1, start = given->start[axis];
        if (start >= length || given->shape[axis] > length - start)
            return WRONG("on axis %d the region, %zu from %zu on, reaches outside the %s array", axis,
                         given->shape[axis], start, layout_text(layout).text);
        if (axis < layout->rank) {
            region->start[axis] = start;
            region->shape[axis] = given->shape[axis] ? given->shape[axis] : length - start;
        }
    }
    return NULL;
}

clsched_array *clsched_array_new(clsched *s, const clsched_layout *layout, const void *init)
{
    struct work work;
    struct layout own;
    struct array *array;
    clsched_array *result = NULL;
    struct error *error = call_begin(&work, s);
    if (!error && !(error = layout_from_public(layout, &own)) &&
        !(error = array_from_memory(&work, &own, NULL, init, &array))) {
        size_t bytes = init ? layout_bytes(&own) : 0;
        uint64_t identity = bytes <= LARGEST_IDENTIFIED
                                ? identity_with_bytes(identity_with_layout(IDENTITY_START, &own), init, bytes)
                                : IDENTITY_UNKNOWN;
        error = handle_give(&work, array, identity, NULL, &result);
    }
    call_end(&work, __func__, error);
    return result;
}

clsched_layout clsched_array_layout(const clsched_array *array)
{
    clsched_layout result = {0};
    if (!array || !array->array)
        return result;
    const struct layout *layout = &array->array->layout;
    result.dtype = (clsched_dtype)(CLSCHED_UINT8 + layout->dtype);
    memcpy(result.shape, layout->shape, (size_t)layout->rank * sizeof *result.shape);
    memcpy(result.axes, layout->axes, sizeof result.axes);
    memcpy(result.voxel, layout->voxel, sizeof result.voxel);
    return result;
}

size_t clsched_array_count(const clsched_array *array)
{
    return array && array->array ? layout_count(&array->array->layout) : 0;
}

/* Tasks write to `to`, so they are waited for whatever has gone wrong. */
static struct error *read_and_wait(struct work *work, const clsched_array *array, const struct region *region,
                                   void *to)
{
    struct error *error = to ? array_read(work, array->array, region, to) : WRONG("`to` is NULL");
    error_keep_first(&error, work_wait(work));
    return error;
}

int clsched_array_read(clsched_array *array, const clsched_region *region, void *to)
{
    struct work work;
    struct region own;
    struct error *error = call_begin_on(&work, array);
    if (!error && !(error = region_from_public(&array->array->layout, region, &own)))
        error = read_and_wait(&work, array, &own, to);
    return call_end(&work, __func__, error);
}

double clsched_array_value(clsched_array *array, size_t index)
{
    struct work work;
    double value = NAN;
    struct error *error = call_begin_on(&work, array);
    if (!error && index >= clsched_array_count(array))
        error = WRONG("the %s array has no element %zu", layout_text(&array->array->layout).text, index);
    if (!error) {
        const struct layout *layout = &array->array->layout;
        struct region whole = layout_whole(layout), one = region_part(layout, &whole, index, 1);
        union element element;
        if (!(error = read_and_wait(&work, array, &one, &element)))
            value = dtype_element(layout->dtype, &element, 0);
    }
    call_end(&work, __func__, error);
    return value;
}

clsched_array *clsched_array_crop(clsched_array *array, const clsched_region *region)
{
    struct work work;
    struct region own;
    struct array *crop;
    clsched_array *result = NULL;
    struct error *error = call_begin_on(&work, array);
    if (!error && !(error = region_from_public(&array->array->layout, region, &own)) &&
        !(error = array_crop(&work, array->array, &own, &crop))) {
        uint64_t identity = identity_with_layout(identity_with_text(array->identity, "crop"), &crop->layout);
        for (int axis = 0; axis < crop->layout.rank; axis++)
            identity = identity_with_number(identity, own.start[axis]);
        error = handle_give(&work, crop, identity, NULL, &result);
    }
    call_end(&work, __func__, error);
    return result;
}

int clsched_array_keep(clsched_array *array)
{
    struct work work;
    struct error *error = call_begin_on(&work, array);
    return call_end(&work, __func__, error ? error : handle_store(&work, array, array_keep));
}

int clsched_array_freeze(clsched_array *array)
{
    struct work work;
    struct error *error = call_begin_on(&work, array);
    if (!error)
        array_freeze(array->array);
    return call_end(&work, __func__, error);
}

void clsched_array_release(clsched_array *array)
{
    if (array)
        handle_free(array);
}

/* The caller may write to the tiles, so lazy arrays that are made from them keep the old ones. */
static struct error *lend_tiles(struct work *work, clsched_array *array)
{
    struct error *error = call_begin_on(work, array);
    if (error || array->array->frozen)
        return error || array->array->tiles ? error : WRONG("a lazy array must be kept before it is frozen");
    array->identity = IDENTITY_UNKNOWN;
    return array->array->tiles ? array_own(work, &array->array, false)
                               : handle_store(work, array, array_keep);
}

size_t clsched_array_tiles(clsched_array *array)
{
    struct work work;
    return call_end(&work, __func__, lend_tiles(&work, array)) ? 0 : grid_tiles(&array->array->grid);
}

clsched_tile clsched_array_tile(clsched_array *array, size_t index)
{
    struct work work;
    clsched_tile tile = {0};
    struct error *error = lend_tiles(&work, array);
    if (!error && index >= grid_tiles(&array->array->grid))
        error = WRONG("there is no tile %zu", index);
    if (!error) {
        struct region region = grid_tile(&array->array->grid, index);
        tile = (clsched_tile){array->array->tiles[index],
                              .devices = array_home(array->array, work.budgets, index)};
        memcpy(tile.region.start, region.start, sizeof region.start);
        memcpy(tile.region.shape, region.shape, sizeof region.shape);
    }
    call_end(&work, __func__, error);
    return tile;
}
