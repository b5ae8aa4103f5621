/* Real files, against the manifest that comes with them. */
#include "io/fixtures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PATH, AXES, SHAPE, DTYPE, SUM, WEIGHTED_SUM, VOXEL, COLUMNS };

static void assert_near(double value, const char *expected, const char *path)
{
    double wanted = strtod(expected, NULL);
    ck_assert_msg(fabs(value - wanted) <= 1e-9 * fabs(wanted), "%s: %.12g is not %s", path, value, expected);
}

static void assert_as_listed(const struct image *image, char **row)
{
    ck_assert_str_eq(image->layout.axes, row[AXES]);
    struct layout_text text = layout_text(&image->layout);
    char *dtype = text.text, *shape = strsep(&dtype, " ");
    ck_assert_str_eq(shape, row[SHAPE]);
    ck_assert_str_eq(dtype, row[DTYPE]);
    double sum = 0, weighted = 0;
    for (size_t i = 0; i < layout_count(&image->layout); i++) {
        double value = dtype_element(image->layout.dtype, image->data, i);
        sum += value;
        weighted += value * (double)(i % 251 + 1);
    }
    assert_near(sum, row[SUM], row[PATH]);
    assert_near(weighted, row[WEIGHTED_SUM], row[PATH]);
    for (int axis = 0; axis < 3 && row[VOXEL] && *row[VOXEL]; axis++)
        assert_near(image->layout.voxel[axis], strsep(&row[VOXEL], " "), row[PATH]);
}

START_TEST(every_sample_reads_as_listed)
{
    char *manifest = read_file(sample_path("manifest.tsv"), NULL);
    strsep(&manifest, "\n");
    uint64_t seed = 1;
    int read = 0;
    for (char *line; (line = strsep(&manifest, "\n")) && *line;) {
        char *row[COLUMNS];
        for (int column = 0; column < COLUMNS; column++)
            row[column] = strsep(&line, "\t");
        struct image image;
        struct error *error = load_image(sample_path(row[PATH]), &image);
        if (strncmp(row[AXES], "refused: ", 9) == 0) {
            assert_fails(error, row[AXES] + 9);
        } else if (error && strstr(error->message, "was built without")) {
            error_release(error);
        } else {
            assert_ok(error);
            assert_as_listed(&image, row);
            assert_file_holds(sample_path(row[PATH]), &image, &seed);
            read++;
        }
        free(image.data);
    }
    ck_assert_int_gt(read, 0);
}

void test_suite(TCase *tests)
{
    require_samples();
    tcase_add_test(tests, every_sample_reads_as_listed);
}
