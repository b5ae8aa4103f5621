#include "array/keep.h"

#include "array/crew.h"
#include "array/pieces.h"
#include "array/sweep.h"

#include <math.h>
#include <stdlib.h>

bool array_is_small(const struct array *array, const struct budgets *budgets)
{
    size_t bytes = layout_bytes(&array->layout), inputs = 0;
    for (int i = 0; i < array->input_count; i++)
        inputs = saturating_add(inputs, layout_bytes(&array->inputs[i]->layout));
    size_t room = MIN(budgets->host.total, budgets->device.total);
    bool is_small = saturating_add(bytes, inputs) <= room / 4 && bytes <= budgets->device.largest &&
                    (bytes <= budgets->streamed_tile || bytes <= saturating_multiply(inputs, sizeof(double)));
    for (int i = 0; i < array->input_count && is_small; i++) {
        const struct array *input = array->inputs[i];
        is_small = input->tiles ? array_is_one_tile(input) : array_is_small(input, budgets);
    }
    return is_small;
}

bool array_fits_whole(const struct array *array, const struct budgets *budgets)
{
    size_t bytes = layout_bytes(&array->layout);
    return bytes <= budgets->host.total || room_holds(budgets->device, (struct room){bytes, bytes});
}

bool array_is_cheap_to_keep(const struct array *array, const struct budgets *budgets)
{
    return layout_bytes(&array->layout) <= MAX(budgets->host.total / 4, budgets->pool / 2);
}

bool array_ends_a_chain(const struct array *array, const struct budgets *budgets, size_t halo)
{
    enum { COPIES_OF_A_TILE = 4, MOST_WRAPS = 2 };
    const struct layout *layout = &array->layout;
    if (!array->halo)
        return false;
    /* From the shortest axis on, each gets its share of the elements that the others have left. */
    size_t lengths[] = {layout_length(layout, 'z'), layout_length(layout, 'y'), layout_length(layout, 'x')};
    double elements = (double)MIN(budgets->host.total, budgets->device.total) / COPIES_OF_A_TILE /
                      (double)layout_bytes(layout) * (double)(lengths[0] * lengths[1] * lengths[2]);
    double work = 1, margin = 2 * (double)(array->halo + halo);
    for (int left = 3; left > 0; left--) {
        size_t *shortest = &lengths[lengths[1] < lengths[0]];
        shortest = lengths[2] < *shortest ? &lengths[2] : shortest;
        double side = fmin((double)*shortest, pow(elements, 1.0 / left));
        work *= side < (double)*shortest ? side / fmax(side - margin, 1e-3) : 1;
        elements /= side;
        *shortest = SIZE_MAX;
    }
    return array->wraps >= MOST_WRAPS || work > (array_is_cheap_to_keep(array, budgets) ? 2 : 4);
}

struct keeper {
    struct sink sink;
    struct array *kept;
};

static struct error *keep_tile(struct sink *sink, struct work *work, const struct delivery *delivery)
{
    struct keeper *self = CONTAINER_OF(sink, struct keeper, sink);
    const struct array *input = sink->input;
    bool joins = sink->appetite == WANTS_WHOLE && grid_tiles(delivery->grid) > 1;
    if (!self->kept) {
        struct error *error = joins ? array_new_whole(work, &input->layout, false, &self->kept)
                                    : array_new_stored(&input->layout, delivery->grid, &self->kept);
        if (error)
            return error;
        self->kept->on_device = input->on_device;
        self->kept->unmade = input->unmade || work->dry;
        self->kept->pooled = delivery->pooled && !joins;
    }
    if (!joins) {
        self->kept->tiles[delivery->tile] = clsched_buffer_retain(delivery->buffer);
        return NULL;
    }
    struct piece whole = {sink->extent, self->kept->tiles[0]}, tile = {delivery->region, delivery->buffer};
    return pieces_copy(work, &input->layout, (struct side){input->on_device}, &whole, !delivery->tile, &tile,
                       1);
}

static struct error *keep(struct work *work, struct array **arrays, int count, enum appetite appetite)
{
    struct keeper *keepers = calloc((size_t)count, sizeof *keepers);
    struct list sinks = {0};
    for (int i = 0; i < count; i++) {
        if (keepers) {
            keepers[i].sink = sink_new(work, arrays[i], keep_tile);
            keepers[i].sink.appetite = appetite;
            keepers[i].sink.on_device = arrays[i]->on_device;
            list_append(&sinks, &keepers[i].sink.link);
        }
        array_release(arrays[i]);
    }
    struct error *error = keepers ? sweep_all(work, &sinks) : error_no_memory();
    for (int i = 0; i < count; i++) {
        arrays[i] = error ? NULL : keepers[i].kept;
        if (error && keepers)
            array_release(keepers[i].kept);
    }
    free(keepers);
    return error;
}

struct error *array_keep_together(struct work *work, struct array **arrays, int count)
{
    return keep(work, arrays, count, array_is_small(*arrays, work->budgets) ? WANTS_WHOLE : WANTS_STORE);
}

struct error *array_keep(struct work *work, struct array **array)
{
    return (*array)->tiles ? NULL : array_keep_together(work, array, 1);
}

struct error *array_keep_whole(struct work *work, struct array **array)
{
    return array_is_one_tile(*array) ? NULL : keep(work, array, 1, WANTS_WHOLE);
}

/* A stored array that others have too gives way to a lazy copy, since keeping it again could share its
 * buffers. */
static struct error *copy_if_shared(struct work *work, struct array **array)
{
    struct array *shared = *array;
    if (!shared->tiles || shared->references == 1)
        return NULL;
    struct region all = layout_whole(&shared->layout);
    struct error *error = array_crop(work, shared, &all, array);
    array_release(shared);
    return error;
}

struct error *array_deal(struct work *work, struct array **array)
{
    struct error *error = copy_if_shared(work, array);
    return error ? error : keep(work, array, 1, WANTS_SHARES);
}

struct error *array_own(struct work *work, struct array **array, bool whole)
{
    struct error *error = !whole || array_is_one_tile(*array) ? copy_if_shared(work, array) : NULL;
    return error ? error : whole ? array_keep_whole(work, array) : array_keep(work, array);
}

static struct error *ignore_tile(struct sink *sink, struct work *work, const struct delivery *delivery)
{
    (void)sink, (void)work, (void)delivery;
    return NULL;
}

static void free_sink(struct sink *sink)
{
    free(sink);
}

struct error *array_run_through(struct work *work, struct array *array)
{
    struct sink *sink = array->tiles ? NULL : malloc(sizeof *sink);
    if (!sink)
        return array->tiles ? NULL : error_no_memory();
    *sink = sink_new(work, array, ignore_tile);
    sink->appetite = WANTS_NOTHING;
    sink->on_device = array->on_device;
    sink->free = free_sink;
    return sweep_later(work, sink);
}

/* ---- To and from the caller's memory ---- */

struct transfer {
    struct layout layout;
    struct region tile, extent;
    void *memory; /* holds the extent */
};

static int copy_out(clsched_call *call, void *user)
{
    (void)user;
    const struct transfer *self = clsched_call_data(call, 0);
    return crew_copy(call, &self->layout, &self->extent, self->memory,
                     &(struct crew_source){self->tile, clsched_call_data(call, 1)}, 1);
}

static int copy_in(clsched_call *call, void *user)
{
    (void)user;
    const struct transfer *self = clsched_call_data(call, 0);
    return crew_copy(call, &self->layout, &self->tile, clsched_call_data(call, 1),
                     &(struct crew_source){self->extent, self->memory}, 1);
}

struct reader {
    struct sink sink;
    void *to;
};

static struct error *read_tile(struct sink *sink, struct work *work, const struct delivery *delivery)
{
    struct transfer transfer = {sink->input->layout, delivery->region, sink->extent,
                                CONTAINER_OF(sink, struct reader, sink)->to};
    return work_submit(work,
                       CLSCHED_TASK(.host = copy_out, .name = "reading an array",
                                    CLSCHED_ARGS(CLSCHED_STRUCT(transfer), CLSCHED_IN(delivery->buffer))));
}

struct error *array_read(struct work *work, struct array *array, const struct region *region, void *to)
{
    struct reader reader = {sink_new(work, array, read_tile), to};
    reader.sink.extent = *region;
    return sweep_now(work, &reader.sink);
}

struct error *array_from_memory(struct work *work, const struct layout *layout, const struct grid *grid,
                                const void *from, struct array **array)
{
    struct region whole = layout_whole(layout);
    struct grid slabs = grid ? *grid : grid_of_slabs(layout, &whole, NULL, work->budgets->stored_tile);
    struct error *error = array_new_stored(layout, &slabs, array);
    if (error)
        return error;
    (*array)->pooled = budgets_should_pool(work->budgets, layout_bytes(layout));
    for (size_t tile = 0, count = grid_tiles(&slabs); tile < count && !error; tile++) {
        struct transfer transfer = {*layout, grid_tile(&slabs, tile), whole, (void *)from};
        clsched_buffer **buffer = &(*array)->tiles[tile];
        if (!(error = work_buffer(work, region_bytes(layout, &transfer.tile), buffer)) && from)
            error =
                work_submit(work, CLSCHED_TASK(.host = copy_in, .name = "filling an array",
                                               CLSCHED_ARGS(CLSCHED_STRUCT(transfer), CLSCHED_OUT(*buffer))));
    }
    error_keep_first(&error, from ? work_wait(work) : NULL);
    if (error) {
        array_release(*array);
        *array = NULL;
    }
    return error;
}

/* ---- Crops ---- */

static struct region crop_needs(const struct array *array, int input, const struct request *request)
{
    (void)input;
    const struct region *crop = array->state;
    struct region region = request->region;
    for (int axis = 0; axis < array->layout.rank; axis++)
        region.start[axis] += crop->start[axis];
    return region;
}

/* Two stored arrays must not share a buffer, since either may be written. */
static struct error *crop_make(const struct array *array, struct work *work, const struct request *request,
                               clsched_buffer *const *inputs, clsched_buffer **result)
{
    struct piece to = {request->region, *result}, from = {request->region, inputs[0]};
    return pieces_copy(work, &array->layout, (struct side){array->on_device, request->devices}, &to, true,
                       &from, 1);
}

struct error *array_crop(struct work *work, struct array *array, const struct region *region,
                         struct array **crop)
{
    static const struct method CROP = {crop_needs, .make = crop_make, .free = free};
    struct region *state = malloc(sizeof *state);
    *crop = NULL;
    if (!state)
        return error_no_memory();
    *state = *region;
    struct layout layout = region_layout(&array->layout, region);
    layout.names = layout_count(&layout) == layout_count(&array->layout) ? layout.names : NULL;
    return array_new_lazy(work, &layout, &(struct lazy){&CROP, state, array->on_device, 0, 1, &array}, crop);
}
