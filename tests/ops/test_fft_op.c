/* The op `fft` against direct sums in float64. */
#include "base/util.h"
#include "ops/harness.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct harness harness;
static uint64_t seed = 1;

/* As numpy.fft.fftn over z, y and x. */
static double complex bin_of(const struct image *image, size_t bin)
{
    size_t shape[3];
    spatial_shape(&image->layout, shape);
    size_t count = shape[0] * shape[1] * shape[2];
    double complex sum = 0;
    for (size_t i = 0; i < count; i++) {
        double turns = 0;
        size_t at = i, frequency = bin;
        for (int axis = 2; axis >= 0; at /= shape[axis], frequency /= shape[axis--])
            turns += (double)(at % shape[axis] * (frequency % shape[axis])) / (double)shape[axis];
        sum += image_at(image, bin / count * count + i) * cexp(-2 * M_PI * I * turns);
    }
    return sum;
}

static void assert_as_numpy(struct image image, const char *engine)
{
    struct image bins, back;
    size_t count = layout_count(&image.layout);
    assert_ok(harness_run(&harness, PASS("fft", {engine}, {&image}), &bins));
    ck_assert_uint_eq(layout_length(&bins.layout, 'x'), 2 * layout_length(&image.layout, 'x'));
    assert_ok(harness_run(&harness, PASS("fft", {engine, "inverse=true", "part=real"}, {&bins}), &back));
    ck_assert_uint_eq(layout_count(&back.layout), count);
    for (size_t i = 0; i < count; i++) {
        double complex found = image_at(&bins, 2 * i) + I * image_at(&bins, 2 * i + 1);
        ck_assert_double_le(cabs(found - bin_of(&image, i)), 1e-3 * sqrt((double)count));
        ck_assert_double_eq_tol(image_at(&back, i), image_at(&image, i), 1e-3);
    }
    free(image.data);
    free(bins.data);
    free(back.data);
}

START_TEST(each_channel_has_the_sign_and_scale_of_numpy_on_both_libraries)
{
    struct layout layout = SHAPED(DTYPE_INT16, 2, 6, 8);
    memcpy(layout.axes, "cyx", 4);
    assert_as_numpy(uniform_image(&seed, layout, -99, 99), _i ? "fft=clfft" : "fft=vkfft");
}

START_TEST(primes_and_axes_of_one_are_transformed)
{
    assert_as_numpy(uniform_image(&seed, SHAPED(DTYPE_FLOAT32, 3, 1, 37), -99, 99), "fft=auto");
    assert_as_numpy(uniform_image(&seed, SHAPED(DTYPE_FLOAT32, 1, 1), -99, 99), "fft=auto");
}

/* On a CPU these take one, two and three stages, and convolutions of two and three. */
START_TEST(lengths_of_any_factors_are_transformed)
{
    static const size_t SHAPES[][3] = {{5, 19, 34}, {1, 3, 720}, {1, 2, 401}};
    const size_t *n = SHAPES[_i];
    assert_as_numpy(uniform_image(&seed, SHAPED(DTYPE_FLOAT32, n[0], n[1], n[2]), -99, 99), "fft=auto");
}

START_TEST(each_part_of_the_result_can_be_had)
{
    static const char *const PARTS[] = {"part=real", "part=imaginary", "part=magnitude", "part=phase"};
    struct image image = uniform_image(&seed, SHAPED(DTYPE_INT16, 6, 8), -99, 99), part;
    double complex bin = bin_of(&image, 11);
    const double expected[] = {creal(bin), cimag(bin), cabs(bin), carg(bin)};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        assert_ok(harness_run(&harness, PASS("fft", {PARTS[i]}, {&image}), &part));
        ck_assert_double_eq_tol(image_at(&part, 11), expected[i], 1e-3);
        free(part.data);
    }
    image.layout = SHAPED(DTYPE_INT16, 6, 7);
    assert_fails(harness_run(&harness, PASS("fft", {"inverse=true"}, {&image}), NULL), "is odd");
    free(image.data);
}

START_TEST(a_magnitude_neither_overflows_nor_vanishes)
{
    static const float SIZES[] = {1e-30F, 1e-16F, 1e16F, 5e37F};
    struct image part;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        struct image one = {SHAPED(DTYPE_FLOAT32, 1, 2), (float[]){3 * SIZES[i], -4 * SIZES[i]}};
        assert_ok(harness_run(&harness, PASS("fft", {"inverse=true", "part=magnitude"}, {&one}), &part));
        ck_assert_double_eq_tol(image_at(&part, 0) / SIZES[i], 5, 1e-5);
        free(part.data);
    }
}

void test_suite(TCase *tests)
{
    harness_for_each_test(tests, &harness, NULL);
    tcase_add_loop_test(tests, each_channel_has_the_sign_and_scale_of_numpy_on_both_libraries, 0, 2);
    tcase_add_test(tests, primes_and_axes_of_one_are_transformed);
    tcase_add_loop_test(tests, lengths_of_any_factors_are_transformed, 0, 3);
    tcase_add_test(tests, a_magnitude_neither_overflows_nor_vanishes);
    tcase_add_test(tests, each_part_of_the_result_can_be_had);
}
