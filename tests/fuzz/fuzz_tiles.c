/* The input is the list of tiles of a partial output with the identity 1. */
#include "fuzz/fuzz.h"

#include "base/text.h"
#include "base/util.h"
#include "io/partial.h"

#include <stdlib.h>
#include <string.h>

#define PATH "image.zarr"

static const struct layout LAYOUT = {DTYPE_UINT8, 3, {16, 100, 64}, "zyx"};

/* Has an output begun, to learn where its list is. */
static char *find_list(void)
{
    struct partial *partial;
    const char *image;
    struct partial_plan plan = {grid_of_steps(1, &(struct region){.shape = {1}}, NULL)};
    REQUIRE(!partial_open(PATH, &LAYOUT, (struct io_options){0}, 1, PARTIAL_AFRESH, &partial) &&
            !partial_begin(partial, &plan, &image) && !partial_note(partial, 0));
    char *list = text_format("%.*s/tiles", (int)(strrchr(image, '/') - image), image);
    partial_close(partial);
    return list;
}

static void check_tile(const struct partial *partial, const struct grid *grid, size_t tile)
{
    partial_has(partial, grid, tile);
    struct region region = grid_tile(grid, tile);
    for (int axis = 0; axis < grid->rank; axis++)
        REQUIRE(region.shape[axis] && region.start[axis] < grid->extent.shape[axis] &&
                region.shape[axis] <= grid->extent.shape[axis] - region.start[axis]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *list;
    REQUIRE(list || (list = find_list()));
    fuzz_write(list, data, size);
    struct partial *partial;
    REQUIRE(!partial_open(PATH, &LAYOUT, (struct io_options){0}, 1, PARTIAL_RESUME, &partial));
    const struct partial_plan *plan = partial_plan(partial);
    if (plan) {
        size_t count = grid_tiles(&plan->grid);
        REQUIRE(count);
        check_tile(partial, &plan->grid, 0);
        check_tile(partial, &plan->grid, count / 2);
        check_tile(partial, &plan->grid, count - 1);
    }
    partial_close(partial);
    return 0;
}
