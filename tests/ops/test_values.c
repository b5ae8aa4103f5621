/* Conversion, and the ops fill, psf and stats. */
#include "array/convert.h"
#include "base/random.h"
#include "base/util.h"
#include "ops/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct harness harness;

START_TEST(long_integers_convert_exactly_and_clip_to_their_limits)
{
    int64_t longs[3];
    uint64_t ulongs[] = {INT64_MAX - 1, (uint64_t)INT64_MAX + 1, 0};
    ck_assert_uint_eq(convert_elements(DTYPE_UINT64, ulongs, DTYPE_INT64, longs, 2, false), 1);
    ck_assert_uint_eq(convert_elements(DTYPE_UINT64, ulongs, DTYPE_INT64, longs, 2, true), 2);
    ck_assert(longs[0] == INT64_MAX - 1 && longs[1] == INT64_MAX);
    const double doubles[] = {-0x1p63, 0x1p63, INFINITY};
    ck_assert_uint_eq(convert_elements(DTYPE_FLOAT64, doubles, DTYPE_INT64, longs, 3, false), 1);
    convert_elements(DTYPE_FLOAT64, doubles, DTYPE_INT64, longs, 3, true);
    ck_assert(longs[0] == INT64_MIN && longs[1] == INT64_MAX && longs[2] == INT64_MAX);
    convert_elements(DTYPE_FLOAT64, doubles, DTYPE_UINT64, ulongs, 3, true);
    ck_assert(ulongs[0] == 0 && ulongs[1] == (uint64_t)1 << 63 && ulongs[2] == UINT64_MAX);
}

START_TEST(fill_gives_the_exact_value_or_refuses_it)
{
    struct image image;
    assert_ok(harness_run(
        &harness, PASS("fill", {"shape=2,3", "dtype=int64", "value=-9007199254740993"}, .tile = 2), &image));
    ck_assert_str_eq(layout_text(&image.layout).text, "2x3 int64");
    for (size_t i = 0; i < 6; i++)
        ck_assert_int_eq(((int64_t *)image.data)[i], -9007199254740993);
    free(image.data);
    for (int zero = 0; zero < 2; zero++) {
        assert_ok(harness_run(&harness, PASS("fill", {"shape=5", zero ? NULL : "value=0.1"}), &image));
        ck_assert_double_eq(image_at(&image, 4), zero ? 0 : 0.1F);
        free(image.data);
    }
    assert_fails(harness_run(&harness, PASS("fill", {"shape=5", "dtype=uint8", "value=-1"}), NULL),
                 "-1 does not fit uint8");
    assert_fails(harness_run(&harness, PASS("fill", {"shape=4000000000,4000000000"}), NULL), "too large");
}

START_TEST(a_gaussian_is_centred_and_sums_to_one)
{
    struct image psf;
    assert_ok(harness_run(&harness, PASS("psf", {"sigma=2,1,0.5", "shape=8,7,4"}, .tile = _i ? 3 : 0), &psf));
    double sum = 0, peak = image_at(&psf, (4 * 7 + 3) * 4 + 2);
    size_t i = 0;
    for (int z = -4; z < 4; z++) {
        for (int y = -3; y < 4; y++) {
            for (int x = -2; x < 2; x++, i++) {
                sum += image_at(&psf, i);
                ck_assert_double_eq_tol(
                    image_at(&psf, i) / peak / exp(-z * z / 8.0 - y * y / 2.0 - 2.0 * x * x), 1, 1e-6);
            }
        }
    }
    ck_assert_double_eq_tol(sum, 1, 1e-6);
    free(psf.data);
}

START_TEST(a_psf_takes_its_axes_from_sigma_or_shape)
{
    static const char *const CASES[][3] = {{"sigma=1.8", NULL, "15x15x15 float32"},
                                           {"sigma=1,2", NULL, "9x17 float32"},
                                           {"sigma=1", "shape=4,5", "4x5 float32"},
                                           {"sigma=1", "shape=6", "6x6x6 float32"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct image psf;
        assert_ok(harness_run(&harness, PASS("psf", {CASES[i][0], CASES[i][1]}), &psf));
        ck_assert_str_eq(layout_text(&psf.layout).text, CASES[i][2]);
        free(psf.data);
    }
    assert_fails(harness_run(&harness, PASS("psf", {"sigma=1,2", "shape=3,4,5"}), NULL), "different numbers");
}

static void assert_stats(const struct image *image, size_t tile, const double expected[5])
{
    struct image record;
    assert_ok(harness_run(&harness, PASS("stats", .inputs = {image}, .tile = tile), &record));
    for (size_t i = 0; i < 5; i++) {
        double value = image_at(&record, i);
        bool same = isfinite(expected[i]) ? fabs(value - expected[i]) <= 1e-13 * fabs(expected[i])
                                          : value == expected[i] || (isnan(value) && isnan(expected[i]));
        ck_assert_msg(same, "%s is %.17g, not %.17g", record.layout.names[i], value, expected[i]);
    }
    free(record.data);
}

/* `offset` is near the mean, and leaves exact differences. */
static void assert_stats_by_definition(const struct image *image, size_t tile, double offset)
{
    size_t count = layout_count(&image->layout);
    double least = INFINITY, most = -INFINITY;
    long double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, image_at(image, i));
        most = fmax(most, image_at(image, i));
        sum += image_at(image, i) - offset;
    }
    for (size_t i = 0; i < count; i++)
        squares += powl(image_at(image, i) - offset - sum / count, 2);
    sum += (long double)offset * count;
    assert_stats(image, tile,
                 (double[]){least, most, (double)(sum / count), (double)sqrtl(squares / count), (double)sum});
}

START_TEST(stats_of_random_arrays_match_their_definition)
{
    uint64_t seed = 1;
    for (int i = 0; i < 60; i++) {
        struct image image = uniform_image(&seed, random_layout(&seed, 3, 40), 0, 127);
        assert_stats_by_definition(&image, i % 2 ? 16 : 0, 0);
        free(image.data);
    }
}

/* Large enough to be filled and measured by several workers, with the extremes of each dtype. */
START_TEST(a_large_tile_of_short_integers_has_exact_stats)
{
    static const char *const FILLS[][2] = {{"dtype=int16", "value=-32768"}, {"dtype=uint16", "value=65535"}};
    struct image image;
    assert_ok(harness_run(&harness, PASS("fill", {"shape=3,11184817", FILLS[_i][0], FILLS[_i][1]}), &image));
    size_t count = layout_count(&image.layout), zeros = 0;
    for (size_t i = 5; i < count; i += 1000003, zeros++)
        ((uint16_t *)image.data)[i] = 0;
    double value = _i ? 65535 : -32768, others = (double)(count - zeros);
    assert_stats(&image, 0,
                 (double[]){fmin(value, 0), fmax(value, 0), value * others / (double)count,
                            fabs(value) * sqrt(others * (double)zeros) / (double)count, value * others});
    free(image.data);
}

START_TEST(a_large_mean_does_not_swamp_the_deviation)
{
    uint64_t seed = 2;
    struct image image = uniform_image(&seed, SHAPED(DTYPE_FLOAT64, 100001), 1e8, 1e8 + 1);
    assert_stats_by_definition(&image, 0, 1e8);
    free(image.data);
}

START_TEST(nan_and_infinity_propagate_as_in_numpy)
{
    static float values[5000];
    struct image image = {SHAPED(DTYPE_FLOAT32, 5000), values};
    for (size_t at = 0; at < 5000; at += 1249) {
        values[at] = NAN;
        assert_stats(&image, at % 2 ? 3000 : 0, (double[]){NAN, NAN, NAN, NAN, NAN});
        values[at] = INFINITY;
        assert_stats(&image, at % 2 ? 3000 : 0, (double[]){0, INFINITY, INFINITY, NAN, INFINITY});
        values[at] = 0;
    }
}

void test_suite(TCase *tests)
{
    harness_for_each_test(tests, &harness, NULL);
    tcase_add_test(tests, long_integers_convert_exactly_and_clip_to_their_limits);
    tcase_add_test(tests, fill_gives_the_exact_value_or_refuses_it);
    tcase_add_loop_test(tests, a_gaussian_is_centred_and_sums_to_one, 0, 2);
    tcase_add_test(tests, a_psf_takes_its_axes_from_sigma_or_shape);
    tcase_add_test(tests, stats_of_random_arrays_match_their_definition);
    tcase_add_loop_test(tests, a_large_tile_of_short_integers_has_exact_stats, 0, 2);
    tcase_add_test(tests, a_large_mean_does_not_swamp_the_deviation);
    tcase_add_test(tests, nan_and_infinity_propagate_as_in_numpy);
}
