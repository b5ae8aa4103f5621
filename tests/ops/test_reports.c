/* The ops csv and preview. */
#include "base/util.h"
#include "ops/harness.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

static struct harness harness;

static struct error *add_row(const char *path, const char *item, const struct image *image)
{
    return harness_run(&harness, PASS("csv", {path}, {image}, .item = item), NULL);
}

START_TEST(a_table_has_a_row_for_each_item_that_succeeded_and_names_stay_text)
{
    struct image row = {SHAPED(DTYPE_INT64, 2, 2), (int64_t[]){1, -2, 3, INT64_MAX}};
    assert_ok(
        harness_run(&harness, PASS("csv", {"path=a.csv"}, {&row}, .item = "lost", .item_fails = true), NULL));
    assert_ok(harness_run(&harness, PASS("csv", {"path=a.csv"}, {&row}, .tile = 1, .item = "plain"), NULL));
    assert_ok(add_row("path=a.csv", "a,\"b\"\nc", &row));
    assert_ok(add_row("path=a.csv", "=SUM(1,2)", &row));
    assert_fails(add_row("path=a.csv", "short", &(struct image){SHAPED(DTYPE_INT64, 3), row.data}),
                 "does not match");
    assert_ok(add_row("path=a.csv", "-1", &row));
    ck_assert(!file_exists("a.csv"));
    assert_ok(harness_finish(&harness, true));
    ck_assert_str_eq(read_file("a.csv", NULL), "item,a_0,a_1,a_2,a_3\n"
                                               "plain,1,-2,3,9223372036854775807\n"
                                               "\"a,\"\"b\"\"\nc\",1,-2,3,9223372036854775807\n"
                                               "\"'=SUM(1,2)\",1,-2,3,9223372036854775807\n"
                                               "'-1,1,-2,3,9223372036854775807\n");
}

START_TEST(a_record_names_its_columns)
{
    struct image record, image = {SHAPED(DTYPE_FLOAT64, 2), (double[]){0.1, 0.1}};
    assert_ok(harness_run(&harness, PASS("stats", .inputs = {&image}), &record));
    assert_ok(add_row("path=a.csv", "x", &record));
    assert_ok(harness_finish(&harness, true));
    ck_assert_str_eq(read_file("a.csv", NULL), "item,min,max,mean,std,sum\nx,0.1,0.1,0.1,0,0.2\n");
    free(record.data);
}

START_TEST(numbers_read_back_exactly)
{
    uint64_t seed = 1;
    struct image image = noise_image(&seed, SHAPED(_i ? DTYPE_FLOAT32 : DTYPE_FLOAT64, 3000));
    assert_ok(add_row("path=a.csv", "x", &image));
    assert_ok(harness_finish(&harness, true));
    char *next = strstr(read_file("a.csv", NULL), "\nx") + 2;
    for (size_t i = 0; i < 3000; i++) {
        double value = strtod(next + 1, &next);
        ck_assert(value == image_at(&image, i) || (isnan(value) && isnan(image_at(&image, i))));
    }
    ck_assert_str_eq(next, "\n");
    free(image.data);
}

START_TEST(a_new_path_ends_a_table_and_a_stopped_run_drops_the_open_one)
{
    struct image row = {SHAPED(DTYPE_UINT8, 1), (uint8_t[]){7}};
    assert_ok(add_row("path=a.csv", "0", &row));
    assert_ok(add_row("path=b.csv", "1", &row));
    assert_ok(harness_finish(&harness, false));
    ck_assert_str_eq(read_file("a.csv", NULL), "item,a_0\n0,7\n");
    ck_assert_int_eq(count_entries("."), 1);
    assert_fails(add_row("path=a.csv", "0", &row), "already exists");
    assert_fails(harness_finish(&harness, true), "already exists");
}

static struct image preview(const struct image *image, size_t tile)
{
    harness.run.overwrite = true;
    assert_ok(harness_run(&harness, PASS("preview", {"path=a.png"}, {image}, tile), NULL));
    png_image png = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&png, "a.png"));
    struct image picture = {SHAPED(DTYPE_UINT8, png.height, png.width), malloc(PNG_IMAGE_SIZE(png))};
    ck_assert(png_image_finish_read(&png, NULL, picture.data, 0, NULL));
    return picture;
}

static int pixel(const struct image *picture, size_t row, size_t column)
{
    return (int)image_at(picture, row * picture->layout.shape[1] + column);
}

START_TEST(a_point_appears_in_all_three_views)
{
    static float voxels[4][8][16];
    voxels[1][2][3] = 5;
    voxels[0][0][0] = NAN;
    voxels[3][7][15] = INFINITY;
    struct image image = {SHAPED(DTYPE_FLOAT32, 4, 8, 16), voxels};
    image.layout.voxel[0] = 2;
    image.layout.voxel[2] = 1;
    /* A voxel is 32 pixels wide and 64 deep. */
    struct image picture = preview(&image, _i ? 3 : 0);
    ck_assert_str_eq(layout_text(&picture.layout).text, "516x772 uint8");
    size_t white = 0;
    for (size_t i = 0; i < layout_count(&picture.layout); i++)
        white += image_at(&picture, i) == 255;
    ck_assert_uint_eq(white, 32 * 32 + 2 * 32 * 64);
    ck_assert_int_eq(pixel(&picture, 64, 96), 255);
    ck_assert_int_eq(pixel(&picture, 260 + 64, 96), 255);
    ck_assert_int_eq(pixel(&picture, 64, 516 + 64), 255);
    free(picture.data);
}

START_TEST(a_large_plane_is_shrunk_and_a_hot_pixel_does_not_darken_it)
{
    static uint16_t plane[100][2048];
    for (size_t i = 0; i < sizeof plane / sizeof **plane; i++)
        plane[i / 2048][i % 2048] = (uint16_t)(1000 + i % 2048);
    plane[51][101] = UINT16_MAX;
    struct image picture = preview(&(struct image){SHAPED(DTYPE_UINT16, 100, 2048), plane}, 0);
    ck_assert_str_eq(layout_text(&picture.layout).text, "50x1024 uint8");
    ck_assert_int_eq(pixel(&picture, 25, 50), 255);
    ck_assert_int_eq(pixel(&picture, 0, 0), 0);
    ck_assert_int_le(abs(pixel(&picture, 0, 512) - 128), 1);
    free(picture.data);
}

/* Whole, it is projected in bands by several workers. Its rows and columns fall into bins of one or two. */
START_TEST(a_preview_does_not_depend_on_the_tiles)
{
    uint64_t seed = 3;
    struct image image = uniform_image(&seed, SHAPED(DTYPE_INT16, 3, 1100, 1300), -9999, 9999);
    struct image whole = preview(&image, 0), tiled = preview(&image, 301);
    ck_assert_mem_eq(whole.data, tiled.data, layout_bytes(&whole.layout));
    free(image.data);
    free(whole.data);
    free(tiled.data);
}

START_TEST(any_array_has_a_legible_preview)
{
    uint64_t seed = 2;
    for (int i = 0; i < 12; i++) {
        struct image image = noise_image(&seed, random_layout(&seed, 5, 7)), picture = preview(&image, 0);
        ck_assert_uint_ge(MAX(picture.layout.shape[0], picture.layout.shape[1]), 512);
        assert_fails(harness_run(&harness, PASS("preview", {"path=a.tif"}, {&image}), NULL), "end in .png");
        free(picture.data);
        free(image.data);
    }
}

void test_suite(TCase *tests)
{
    harness_for_each_test(tests, &harness, NULL);
    tcase_add_test(tests, a_table_has_a_row_for_each_item_that_succeeded_and_names_stay_text);
    tcase_add_test(tests, a_record_names_its_columns);
    tcase_add_loop_test(tests, numbers_read_back_exactly, 0, 2);
    tcase_add_test(tests, a_new_path_ends_a_table_and_a_stopped_run_drops_the_open_one);
    tcase_add_loop_test(tests, a_point_appears_in_all_three_views, 0, 2);
    tcase_add_test(tests, a_large_plane_is_shrunk_and_a_hot_pixel_does_not_darken_it);
    tcase_add_test(tests, a_preview_does_not_depend_on_the_tiles);
    tcase_add_test(tests, any_array_has_a_legible_preview);
}
