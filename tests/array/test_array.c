/* Arrays as grids of tiles. */
#include "array/array.h"
#include "base/random.h"
#include "support/support.h"

START_TEST(the_tiles_cover_each_element_once)
{
    uint64_t seed = 1;
    clsched *s = clsched_open(NULL);
    for (int round = 0; round < 50; round++) {
        size_t shape[3], tile_shape[3], bytes = 0;
        for (int axis = 0; axis < 3; axis++) {
            shape[axis] = 1 + (size_t)random_below(&seed, 9);
            tile_shape[axis] = 1 + (size_t)random_below(&seed, 10);
        }
        struct layout layout = layout_plain(DTYPE_INT16, 3, shape);
        struct array array;
        char covered[9 * 9 * 9] = {0};
        assert_ok(array_init(&array, s, &layout, tile_shape));
        for (size_t tile = 0; tile < array.tile_count; tile++) {
            struct region region = array_tile_region(&array, tile);
            for (size_t i = 0; i < region_count(&layout, &region); i++)
                if (covered[region_index(&layout, &region, i)]++)
                    ck_abort_msg("two tiles overlap");
            bytes += clsched_buffer_size(array.tiles[tile]);
        }
        ck_assert_uint_eq(bytes, layout_bytes(&layout));
        array_release(&array);
    }
    clsched_close(s);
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
    tcase_add_test(tests, positions_are_given_by_axis);
}
