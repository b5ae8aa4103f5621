#include "array/layout.h"

#include "base/text.h"
#include "base/util.h"

#include <stdio.h>
#include <string.h>

struct layout layout_plain(enum dtype dtype, int rank, const size_t *shape)
{
    struct layout layout = {.dtype = dtype, .rank = rank};
    memcpy(layout.shape, shape, (size_t)rank * sizeof *shape);
    if (rank <= 3)
        memcpy(layout.axes, &"zyx"[3 - rank], (size_t)rank);
    return layout;
}

static size_t product(const size_t *shape, int rank)
{
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count = saturating_multiply(count, shape[axis]);
    return count;
}

size_t layout_count(const struct layout *layout)
{
    return product(layout->shape, layout->rank);
}

size_t layout_bytes(const struct layout *layout)
{
    return saturating_multiply(layout_count(layout), DTYPES[layout->dtype].size);
}

size_t region_count(const struct layout *layout, const struct region *region)
{
    return product(region->shape, layout->rank);
}

bool axes_are_in_order(const char *letters)
{
    for (const char *allowed = "tczyx"; *letters; letters++, allowed++)
        if (!(allowed = strchr(allowed, *letters)))
            return false;
    return true;
}

int layout_axis(const struct layout *layout, char letter)
{
    const char *found = strchr(layout->axes, letter);
    return found ? (int)(found - layout->axes) : -1;
}

size_t layout_length(const struct layout *layout, char letter)
{
    int axis = layout_axis(layout, letter);
    return axis < 0 ? 1 : layout->shape[axis];
}

void spatial_shape(const struct layout *layout, size_t shape[3])
{
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = layout_length(layout, "zyx"[axis]);
}

struct region layout_whole(const struct layout *layout)
{
    struct region region = {0};
    memcpy(region.shape, layout->shape, sizeof region.shape);
    return region;
}

struct layout layout_without(const struct layout *layout, unsigned dropped)
{
    struct layout result = {.dtype = layout->dtype, .names = layout->names};
    memcpy(result.voxel, layout->voxel, sizeof result.voxel);
    for (int axis = 0; axis < layout->rank; axis++) {
        if (dropped >> axis & 1 && (result.rank > 0 || axis < layout->rank - 1))
            continue;
        if (*layout->axes)
            result.axes[result.rank] = layout->axes[axis];
        result.shape[result.rank++] = layout->shape[axis];
    }
    return result;
}

struct layout layout_squeezed(const struct layout *layout)
{
    unsigned dropped = 0;
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->shape[axis] == 1)
            dropped |= 1U << axis;
    return layout_without(layout, dropped);
}

size_t region_index(const struct layout *layout, const struct region *region, size_t element)
{
    size_t index = 0, stride = 1;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a region with an element has no empty axis */
        index += (region->start[axis] + element % region->shape[axis]) * stride;
        element /= region->shape[axis];
        stride *= layout->shape[axis];
    }
    return index;
}

size_t region_run(const struct layout *layout, const struct region *region)
{
    int axis = layout->rank - 1;
    while (axis > 0 && region->shape[axis] == layout->shape[axis])
        axis--;
    return product(region->shape + axis, layout->rank - axis);
}

struct region region_part(const struct layout *layout, const struct region *region, size_t first,
                          size_t limit)
{
    struct region part = *region;
    bool whole = true; /* whether the part spans all the axes after this one */
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        size_t length = region->shape[axis], at = first % length;
        part.start[axis] += at;
        part.shape[axis] = whole ? MIN(length - at, limit) : 1;
        whole = whole && part.shape[axis] == length;
        first /= length;
        limit /= length;
    }
    return part;
}

bool region_equal(int rank, const struct region *a, const struct region *b)
{
    size_t size = (size_t)rank * sizeof *a->start;
    return memcmp(a->start, b->start, size) == 0 && memcmp(a->shape, b->shape, size) == 0;
}

struct region region_shared(int rank, const struct region *a, const struct region *b)
{
    struct region shared = {0};
    for (int axis = 0; axis < rank; axis++) {
        shared.start[axis] = MAX(a->start[axis], b->start[axis]);
        shared.shape[axis] =
            MIN(a->start[axis] + a->shape[axis], b->start[axis] + b->shape[axis]) - shared.start[axis];
    }
    return shared;
}

struct region region_around(int rank, const struct region *a, const struct region *b)
{
    struct region around = {0};
    for (int axis = 0; axis < rank; axis++) {
        around.start[axis] = MIN(a->start[axis], b->start[axis]);
        around.shape[axis] =
            MAX(a->start[axis] + a->shape[axis], b->start[axis] + b->shape[axis]) - around.start[axis];
    }
    return around;
}

struct region region_rounded(const struct layout *layout, const struct region *region, const size_t *unit)
{
    struct region rounded = {0};
    for (int axis = 0; axis < layout->rank; axis++) {
        size_t step = MAX(unit[axis], 1), end = round_up(region->start[axis] + region->shape[axis], step);
        rounded.start[axis] = region->start[axis] / step * step;
        rounded.shape[axis] = MIN(end, layout->shape[axis]) - rounded.start[axis];
    }
    return rounded;
}

struct layout region_layout(const struct layout *layout, const struct region *region)
{
    struct layout part = *layout;
    memcpy(part.shape, region->shape, sizeof part.shape);
    return part;
}

size_t region_bytes(const struct layout *layout, const struct region *region)
{
    return saturating_multiply(region_count(layout, region), DTYPES[layout->dtype].size);
}

void region_copy_part(const struct layout *layout, const struct region *to_region, void *to,
                      const struct region *from_region, const void *from, size_t part, size_t parts)
{
    struct layout target = region_layout(layout, to_region), source = region_layout(layout, from_region);
    struct region in_target = region_shared(layout->rank, to_region, from_region), in_source = in_target;
    for (int axis = 0; axis < layout->rank; axis++) {
        in_target.start[axis] -= to_region->start[axis];
        in_source.start[axis] -= from_region->start[axis];
    }
    size_t size = DTYPES[layout->dtype].size, count = region_count(layout, &in_target);
    size_t run = MIN(region_run(&target, &in_target), region_run(&source, &in_source));
    size_t share = divide_up(count, parts), end = MIN((part + 1) * share, count);
    for (size_t i = part * share, length; i < end; i += length) {
        length = MIN(i == part * share ? run - i % run : run, end - i);
        memcpy((char *)to + region_index(&target, &in_target, i) * size,
               (const char *)from + region_index(&source, &in_source, i) * size, length * size);
    }
}

void region_copy(const struct layout *layout, const struct region *to_region, void *to,
                 const struct region *from_region, const void *from)
{
    region_copy_part(layout, to_region, to, from_region, from, 0, 1);
}

struct layout_text layout_text(const struct layout *layout)
{
    struct layout_text result;
    char *next = result.text;
    for (int axis = 0; axis < layout->rank; axis++)
        next += sprintf(next, "%s%zu", axis ? "x" : "", layout->shape[axis]);
    sprintf(next, " %s", DTYPES[layout->dtype].name);
    return result;
}

struct layout_text layout_position_text(const struct layout *layout, size_t index)
{
    struct layout_text result = {""};
    char *next = result.text;
    for (int axis = 0; axis < layout->rank; axis++) {
        size_t stride = product(layout->shape + axis + 1, layout->rank - axis - 1);
        next += sprintf(next, "%s", axis ? ", " : "");
        if (*layout->axes)
            next += sprintf(next, "%c=", layout->axes[axis]);
        next += sprintf(next, "%zu", index / stride % layout->shape[axis]);
    }
    return result;
}

struct layout_text layout_voxel_text(const struct layout *layout)
{
    struct layout_text result = {"unknown"};
    char letters[sizeof "z, y, x"] = "", *next = result.text;
    locale_t previous = uselocale(text_locale());
    for (int axis = 0; axis < 3; axis++) {
        if (!(layout->voxel[axis] > 0))
            continue;
        const char *comma = *letters ? ", " : "";
        next += sprintf(next, "%s%.7g", comma, layout->voxel[axis]);
        sprintf(strchr(letters, '\0'), "%s%c", comma, "zyx"[axis]);
    }
    uselocale(previous);
    if (*letters)
        sprintf(next, " um (%s)", letters);
    return result;
}
