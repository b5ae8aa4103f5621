#include "io/chunks.h"

#include "base/text.h"
#include "base/util.h"

#include <string.h>

struct window window_of(const struct layout *layout, const struct region *region, const int *order,
                        const void *data)
{
    struct window window = {.region = *region, .data = (char *)data};
    size_t stride = DTYPES[layout->dtype].size;
    for (int i = layout->rank - 1; i >= 0; i--) {
        int axis = order ? order[i] : i;
        window.stride[axis] = stride;
        stride *= region->shape[axis];
    }
    return window;
}

struct window window_part(const struct layout *layout, const struct window *window, const struct region *part)
{
    struct window result = *window;
    result.region = *part;
    for (int axis = 0; axis < layout->rank; axis++)
        result.data += (part->start[axis] - window->region.start[axis]) * window->stride[axis];
    return result;
}

/* One axis of a copy: its length, and its strides on both sides. */
struct step {
    size_t length, to, from;
};

/* In strips narrow enough for the lines that they touch to stay in the cache, even where a stride is a power
 * of two. Inlined, so that `size` is a constant. */
static ALWAYS_INLINE void transpose(char *to, const char *from, struct step rows, struct step columns,
                                    size_t size)
{
    enum { STRIP = 16 };
    if (rows.length == 1 || columns.from <= STRIP * size) {
        for (size_t row = 0; row < rows.length; row++)
            for (size_t i = 0; i < columns.length; i++)
                memcpy(to + row * rows.to + i * columns.to, from + row * rows.from + i * columns.from, size);
        return;
    }
    for (size_t top = 0; top < rows.length; top += STRIP)
        for (size_t left = 0; left < columns.length; left += STRIP)
            for (size_t row = top; row < MIN(top + STRIP, rows.length); row++)
                for (size_t i = left, end = MIN(left + STRIP, columns.length); i < end; i++)
                    memcpy(to + row * rows.to + i * columns.to, from + row * rows.from + i * columns.from,
                           size);
}

static void copy_plane(char *to, const char *from, struct step rows, struct step columns, size_t size)
{
    if (columns.to == size && columns.from == size)
        for (size_t row = 0; row < rows.length; row++)
            memcpy(to + row * rows.to, from + row * rows.from, columns.length * size);
    else if (size == 1)
        transpose(to, from, rows, columns, 1);
    else if (size == 2)
        transpose(to, from, rows, columns, 2);
    else if (size == 4)
        transpose(to, from, rows, columns, 4);
    else
        transpose(to, from, rows, columns, 8);
}

/* Removes the axis that is fastest on one side from `steps`, by leaving a length of 1. */
static struct step take_fastest(struct step *steps, bool in_source)
{
    struct step *best = NULL;
    for (struct step *step = steps; step < steps + MAX_RANK; step++)
        if (step->length > 1 && (!best || (in_source ? step->from < best->from : step->to < best->to)))
            best = step;
    struct step taken = best ? *best : (struct step){1};
    if (best)
        best->length = 1;
    return taken;
}

void window_copy(const struct layout *layout, const struct window *to, const struct window *from,
                 const struct region *part)
{
    struct step steps[MAX_RANK] = {{1}, {1}, {1}, {1}, {1}};
    for (int axis = 0; axis < layout->rank; axis++)
        steps[axis] = (struct step){part->shape[axis], to->stride[axis], from->stride[axis]};
    struct step columns = take_fastest(steps, false), rows = take_fastest(steps, true);
    char *target = window_part(layout, to, part).data;
    const char *source = window_part(layout, from, part).data;
    size_t planes = region_count(layout, part) / columns.length / rows.length;
    for (size_t plane = 0; plane < planes; plane++) {
        size_t to_offset = 0, from_offset = 0, rest = plane;
        for (int axis = MAX_RANK - 1; axis >= 0; rest /= steps[axis--].length) {
            to_offset += rest % steps[axis].length * steps[axis].to;
            from_offset += rest % steps[axis].length * steps[axis].from;
        }
        copy_plane(target + to_offset, source + from_offset, rows, columns, DTYPES[layout->dtype].size);
    }
}

bool cell_next(struct cell *cell)
{
    const size_t *chunk = cell->chunk, *start = cell->region->start, *shape = cell->region->shape;
    bool carry = true;
    for (int axis = cell->layout->rank - 1; axis >= 0 && carry; axis--) {
        size_t end = start[axis] + shape[axis];
        carry = !cell->started || ++cell->index[axis] * chunk[axis] >= end;
        if (carry)
            cell->index[axis] = start[axis] / chunk[axis];
        size_t corner = cell->box.start[axis] = cell->index[axis] * chunk[axis];
        cell->box.shape[axis] = MIN(chunk[axis], cell->layout->shape[axis] - corner);
        cell->part.start[axis] = MAX(corner, start[axis]);
        cell->part.shape[axis] = MIN(corner + chunk[axis], end) - cell->part.start[axis];
    }
    bool first = !cell->started;
    cell->started = true;
    return first || !carry;
}

struct region cell_padded(const struct cell *cell)
{
    struct region padded = cell->box;
    memcpy(padded.shape, cell->chunk, (size_t)cell->layout->rank * sizeof *cell->chunk);
    return padded;
}

size_t chunk_bytes(const struct layout *layout, const size_t *chunk)
{
    struct layout one = layout_plain(layout->dtype, layout->rank, chunk);
    return layout_bytes(&one);
}

struct error *check_chunk_bytes(size_t bytes)
{
    const size_t most = 4 * GIB;
    if (bytes <= most)
        return NULL;
    return error_new(CLSCHED_FAILED,
                     "the header claims strips or chunks of %s, which is more than the limit of %s",
                     size_text(bytes).text, size_text(most).text);
}

struct error *check_chunk_count(const struct layout *layout, const size_t *chunk)
{
    enum { MOST_CHUNKS = 1 << 30 };
    size_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        count = saturating_multiply(count, divide_up(layout->shape[axis], chunk[axis]));
    if (count <= MOST_CHUNKS)
        return NULL;
    return error_new(CLSCHED_FAILED, "the header claims %s in more chunks than the limit of %d",
                     layout_text(layout).text, MOST_CHUNKS);
}

static bool laid_out_alike(int rank, const struct window *a, const struct window *b)
{
    for (int axis = 0; axis < rank; axis++)
        if (a->region.shape[axis] != b->region.shape[axis] ||
            (a->region.shape[axis] > 1 && a->stride[axis] != b->stride[axis]))
            return false;
    return true;
}

struct error *chunks_read(const struct chunks *chunks, const struct window *window, void *scratch)
{
    const struct layout *layout = chunks->layout;
    struct error *error = NULL;
    for (struct cell cell = {layout, chunks->chunk, &window->region}; !error && cell_next(&cell);) {
        struct region held = chunks->clipped ? cell.box : cell_padded(&cell);
        struct window decoded = window_of(layout, &held, chunks->order, scratch);
        struct window target = window_part(layout, window, &cell.part);
        bool in_place = laid_out_alike(layout->rank, &decoded, &target);
        error = chunks->fetch(chunks->user, &cell, in_place ? target.data : scratch);
        if (!error && !in_place)
            window_copy(layout, &target, &decoded, &cell.part);
    }
    return error;
}
