/* Arrays as grids of tiles. */
#include "array/array.h"
#include "base/random.h"
#include "support/support.h"

START_TEST(the_tiles_cover_each_element_once)
{
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        size_t shape[3], tile_shape[3], count = 0;
        for (int axis = 0; axis < 3; axis++) {
            shape[axis] = 1 + (size_t)random_below(&seed, 9);
            tile_shape[axis] = 1 + (size_t)random_below(&seed, 10);
        }
        struct layout layout = layout_plain(DTYPE_INT16, 3, shape);
        struct region whole = layout_whole(&layout);
        struct grid grid = grid_of_steps(3, &whole, tile_shape);
        char covered[9 * 9 * 9] = {0};
        for (size_t tile = 0; tile < grid_tiles(&grid); tile++) {
            struct region region = grid_tile(&grid, tile);
            for (size_t i = 0; i < region_count(&layout, &region); i++, count++)
                if (covered[region_index(&layout, &region, i)]++)
                    ck_abort_msg("two tiles overlap");
            struct cover cover = grid_cover(&grid, &region);
            ck_assert(cover.count == 1 && grid_covering(&cover, 0) == tile);
        }
        ck_assert_uint_eq(count, layout_count(&layout));
    }
}

START_TEST(the_parts_of_a_copy_move_each_shared_element)
{
    uint64_t seed = 2;
    struct layout layout = layout_plain(DTYPE_INT16, 3, (size_t[]){9, 9, 9});
    for (int round = 0; round < 50; round++) {
        struct region whole = layout_whole(&layout), box = whole;
        for (int axis = 0; axis < 3; axis++) {
            box.start[axis] = random_below(&seed, 2) ? (size_t)random_below(&seed, 9) : 0;
            box.shape[axis] = 9 - box.start[axis];
        }
        int16_t from[9 * 9 * 9], to[9 * 9 * 9 + 1] = {0};
        for (size_t i = 0; i < COUNT_OF(from); i++)
            from[i] = (int16_t)(1 + i);
        size_t parts = 1 + (size_t)random_below(&seed, 16), count = region_count(&layout, &box);
        for (size_t part = 0; part < parts; part++)
            region_copy_part(&layout, &box, to, &whole, from, part, parts);
        for (size_t i = 0; i <= count; i++)
            if (to[i] != (i < count ? from[region_index(&layout, &box, i)] : 0))
                ck_abort_msg("round %d differs at %zu", round, i);
    }
}

START_TEST(positions_are_given_by_axis)
{
    struct layout layout = layout_plain(DTYPE_UINT16, 3, (size_t[]){4, 5, 6});
    ck_assert_str_eq(layout_text(&layout).text, "4x5x6 uint16");
    ck_assert_str_eq(layout_position_text(&layout, 2 * 30 + 4 * 6 + 1).text, "z=2, y=4, x=1");
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, the_tiles_cover_each_element_once);
    tcase_add_test(tests, the_parts_of_a_copy_move_each_shared_element);
    tcase_add_test(tests, positions_are_given_by_axis);
}
