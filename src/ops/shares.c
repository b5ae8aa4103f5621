#include "ops/shares.h"

#include "array/crew.h"
#include "base/util.h"

enum { ALIGNMENT = 64 };

struct division {
    struct grid grid; /* of the whole file */
    struct cover parts;
    size_t staging, scratch; /* bytes for each thread; the second includes the first */
    size_t threads;
};

/* Slabs are runs of the tile, and are worked on in place. Other parts go through scratch. */
static struct division divide(const struct share_work *work, bool slabs)
{
    const struct layout *layout = work->layout;
    const size_t *shape = work->region.shape;
    size_t step[MAX_RANK], size = DTYPES[layout->dtype].size, count = 1;
    bool inside_a_unit = false;
    for (int axis = 0; axis < layout->rank; axis++) {
        step[axis] = slabs && inside_a_unit ? layout->shape[axis] : work->unit[axis];
        inside_a_unit |= step[axis] > 1 && shape[axis] > 1;
        count *= MIN(step[axis], shape[axis]);
    }
    bool whole = true; /* whether a part spans all the axes after this one */
    for (int axis = layout->rank - 1; axis >= 0 && whole; axis--) {
        size_t others = count / MIN(step[axis], shape[axis]);
        size_t room = work->part_bytes / MAX(size * others * step[axis], 1) * step[axis];
        whole = MAX(room, step[axis]) >= shape[axis] &&
                (room >= shape[axis] || step[axis] == layout->shape[axis]);
        step[axis] = whole ? layout->shape[axis] : MAX(room, step[axis]);
        count = others * MIN(step[axis], shape[axis]);
    }
    struct region file = layout_whole(layout);
    struct division division = {grid_of_steps(layout->rank, &file, step)};
    division.parts = grid_cover(&division.grid, &work->region);
    division.staging = slabs ? 0 : round_up(count * size, ALIGNMENT);
    division.scratch = division.staging + round_up(work->scratch + count * work->scratch_each, ALIGNMENT);
    /* Speed must not cost more than a quarter of the tile's own memory. */
    size_t affordable = region_bytes(layout, &work->region) / 4 / MAX(division.scratch, 1);
    size_t useful =
        MIN(division.parts.count, divide_up(region_bytes(layout, &work->region), work->part_bytes));
    division.threads = MAX(MIN(MIN(work->workers, CREW_MOST), MIN(useful, affordable)), 1);
    return division;
}

static struct division best_division(const struct share_work *work)
{
    struct division slabs = divide(work, true), boxes = divide(work, false);
    bool better =
        boxes.threads > slabs.threads || (boxes.threads == slabs.threads && boxes.scratch < slabs.scratch);
    return better ? boxes : slabs;
}

size_t shares_scratch(const struct share_work *work)
{
    struct division division = best_division(work);
    return division.threads * division.scratch;
}

struct sharing {
    const struct share_work *work;
    struct division division;
    const struct tile *tile;
};

static struct error *do_part(void *user, size_t index, size_t member)
{
    const struct sharing *self = user;
    const struct share_work *work = self->work;
    const struct layout *layout = work->layout;
    const struct division *division = &self->division;
    struct region box = grid_tile(&division->grid, grid_covering(&division->parts, index));
    struct region part = region_shared(layout->rank, &box, &work->region);
    char *tile = self->tile->data;
    char *scratch = self->tile->scratch ? (char *)self->tile->scratch + member * division->scratch : NULL;
    if (!division->staging) {
        size_t first = 0;
        for (int axis = 0; axis < layout->rank; axis++)
            first = first * work->region.shape[axis] + part.start[axis] - work->region.start[axis];
        return work->function(self->tile, &part, tile + first * DTYPES[layout->dtype].size, scratch);
    }
    if (!work->fills)
        region_copy(layout, &part, scratch, &work->region, tile);
    struct error *error = work->function(self->tile, &part, scratch, scratch + division->staging);
    if (work->fills && !error)
        region_copy(layout, &work->region, tile, &part, scratch);
    return error;
}

struct error *shares_run(const struct share_work *work, const struct tile *tile)
{
    struct sharing self = {work, best_division(work), tile};
    return crew_run(tile->task, &(struct crew_work){work->name, do_part, &self, self.division.parts.count,
                                                    self.division.threads});
}
