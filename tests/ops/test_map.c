#include "base/random.h"
#include "base/util.h"
#include "ops/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct harness harness;

/* Each expression, beside what it means in C on doubles. */
#define EXPRESSIONS(X)                                                                                       \
    X("sqrt(abs(a)) * 2 + b", sqrt(fabs(a)) * 2 + b)                                                         \
    X("max(a, 0) + min(b, 2.5f) + clamp(a, -3, 3)", fmax(a, 0) + fmin(b, 2.5) + fmin(fmax(a, -3), 3))        \
    X("pow(a, 2) - pow(2, b / 4) * M_PI", (a * a) - pow(2, b / 4) * M_PI)                                    \
    X("a / 2 + 1/2*b - 1 - -a % 3", a / 2 + 0.5 * b - 1 - fmod(-a, 3))                                       \
    X("a > 5 ? a : b ? 1e1 : .5", a > 5 ? a : b != 0 ? 10 : 0.5)                                             \
    X("(a >= 0 && b != 3 || !a) + 2 * (a < b == 1)", ((a >= 0 && b != 3) || a == 0) + 2 * (a < b))           \
    X("(b & 0x6 | 1 << 3) + ~b + (int)(a / 4) + (uchar)a",                                                   \
      (((int)b & 6) | 8) - b - 1 + trunc(a / 4) + fmod(a + 256, 256))                                        \
    X("isnan(max(sqrt(a), 1)) + isnan(min(1, sqrt(a))) + isinf(1 / b)", 2 * (a < 0) + (b == 0))

static double expected_value(int which, double a, double b)
{
#define VALUE(text, value) (value),
    return (double[]){EXPRESSIONS(VALUE)}[which];
}

#define TEXT(text, value) "expr=" text,
static const char *const TEXTS[] = {EXPRESSIONS(TEXT)};

START_TEST(expressions_mean_what_they_say)
{
    uint64_t seed = 1;
    bool wide = _i % 2;
    struct image a = uniform_image(&seed, SHAPED(wide ? DTYPE_INT32 : DTYPE_INT16, 3, 401), -20, 20);
    struct image b = uniform_image(&seed, SHAPED(DTYPE_UINT8, 3, 401), 0, 9), result;
    assert_ok(harness_run(&harness, PASS("map", {TEXTS[_i / 2]}, {&a, &b}), &result));
    ck_assert_int_eq(result.layout.dtype, wide ? DTYPE_FLOAT64 : DTYPE_FLOAT32);
    for (size_t i = 0; i < layout_count(&a.layout); i++)
        ck_assert_double_eq_tol(image_at(&result, i),
                                expected_value(_i / 2, image_at(&a, i), image_at(&b, i)),
                                wide ? 1e-12 : 1e-4);
    free(a.data);
    free(b.data);
    free(result.data);
}

START_TEST(the_other_functions_and_casts_compile)
{
    /* At 0 each term of the first line is 1, and all the others are 0. */
    const char *text =
        "expr=exp(a) + exp2(a) + exp10(a) + cos(a) + cosh(a) + cospi(a) + erfc(a) + isfinite(a)"
        "+ fabs(a) + sign(a) + cbrt(a) + expm1(a) + log1p(a) + sin(a) + tan(a) + asin(a) + atan(a)"
        "+ degrees(a) + radians(a) + sinh(a) + tanh(a) + asinh(a) + atanh(a) + sinpi(a) + tanpi(a)"
        "+ erf(a) + floor(a) + ceil(a) + trunc(a) + round(a) + rint(a) + log(a + 1) + log2(a + 1)"
        "+ log10(a + 1) + acos(a + 1) + acosh(a + 1) + lgamma(a + 1) + a * tgamma(a + 1)"
        "+ a * rsqrt(M_E) + fmin(a, INFINITY) + fmax(a, NAN) + fdim(a, 1) + pown(a, 3) + powr(a, 3)"
        "+ hypot(a, a) + atan2(a, 1) + fmod(a, 2) + remainder(a, 2) + copysign(a, 1) + step(1, a)"
        "+ select(a, 1, a) + mix(a, 1, a) + smoothstep(0, 1, a) + fma(a, a, a) + mad(a, a, a)"
        "+ (float)a + (double)a + (char)a + (short)a + (ushort)a + (uint)a + (a >> 1) + (a <= -1)";
    struct image a = {SHAPED(DTYPE_UINT8, 1), (uint8_t[]){0}}, result;
    assert_ok(harness_run(&harness, PASS("map", {text}, {&a}), &result));
    ck_assert_double_eq_tol(image_at(&result, 0), 8, 1e-5);
    free(result.data);
}

START_TEST(anything_but_one_expression_is_refused_before_it_runs)
{
    static const char *const REFUSED[][2] = {
        {"expr=1 + sqtr(a)",
         "at character 5 of the expression: 'sqtr' is not a known function; did you mean 'sqrt'?"},
        {"expr=a + raw", "'raw' is not one of the ids"},
        {"expr=a * pi", "did you mean 'M_PI'?"},
        {"expr=a; a", "expected an operator"},
        {"expr=a, a", "expected an operator"},
        {"expr=a = 1", "expected an operator"},
        {"expr=a[1]", "expected an operator"},
        {"expr=a /* note */", "expected a number"},
        {"expr=(a", "expected ')'"},
        {"expr=a ? 1", "expected ':'"},
        {"expr=a +", "expected a number"},
        {"expr=2a", "not a number"},
        {"expr=max(a)", "takes 2 arguments"},
        {"expr=sqrt(a, a)", "takes 1 argument"},
        {"expr=a^2", "pow(x, y)"},
        {"expr=a**2", "pow(x, y)"},
        {"expr=0 < a < 5", "do not chain"},
    };
    struct image a = {SHAPED(DTYPE_UINT8, 1), (uint8_t[]){1}};
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        assert_fails(harness_run(&harness, PASS("map", {REFUSED[i][0]}, {&a}), NULL), REFUSED[i][1]);
    char deep[1000] = "expr=";
    memset(deep + 5, '(', 900);
    assert_fails(harness_run(&harness, PASS("map", {deep}, {&a}), NULL), "nested too deeply");
    ck_assert_uint_eq(clsched_get_device_stats(harness.run.s, 0).tasks, 0);
}

/* Some of the axes of `whole`, a few of them with length 1. */
static struct layout some_axes(uint64_t *seed, const size_t *whole)
{
    struct layout layout = {.dtype = (enum dtype)random_below(seed, DTYPE_COUNT)};
    for (int axis = 0; axis < MAX_RANK; axis++) {
        if (random_below(seed, 3) == 0 && (layout.rank > 0 || axis < MAX_RANK - 1))
            continue;
        layout.axes[layout.rank] = "tczyx"[axis];
        layout.shape[layout.rank++] = random_below(seed, 8) ? whole[axis] : 1;
    }
    return layout;
}

static double broadcast_at(const struct image *image, const struct layout *result, size_t i)
{
    size_t index = 0, stride = 1;
    for (int axis = result->rank - 1; axis >= 0; i /= result->shape[axis--]) {
        size_t length = layout_length(&image->layout, result->axes[axis]);
        index += i % result->shape[axis] % length * stride;
        stride *= length;
    }
    return image_at(image, index);
}

START_TEST(random_arrays_broadcast_by_axis_name)
{
    uint64_t seed = (uint64_t)_i;
    size_t whole[MAX_RANK] = {2, 3, 2 + _i % 4, 5, 4 + _i % 5};
    struct image a = uniform_image(&seed, some_axes(&seed, whole), 0, 100);
    struct image b = uniform_image(&seed, some_axes(&seed, whole), 0, 100), result;
    assert_ok(harness_run(&harness, PASS("map", {"expr=a - 2 * b"}, {&a, &b}, _i % 4 == 3 ? 4 : 0), &result));
    for (const char *letter = "tczyx"; *letter; letter++)
        ck_assert_uint_eq(layout_length(&result.layout, *letter),
                          MAX(layout_length(&a.layout, *letter), layout_length(&b.layout, *letter)));
    for (size_t i = 0; i < layout_count(&result.layout); i++)
        ck_assert_double_eq_tol(image_at(&result, i),
                                broadcast_at(&a, &result.layout, i) - 2 * broadcast_at(&b, &result.layout, i),
                                1e-4);
    free(a.data);
    free(b.data);
    free(result.data);
}

START_TEST(shapes_that_do_not_broadcast_are_named)
{
    static uint8_t zeros[120];
    struct image a = {SHAPED(DTYPE_UINT8, 4, 5), zeros}, b = {SHAPED(DTYPE_UINT8, 4), zeros};
    struct image unnamed = {SHAPED(DTYPE_UINT8, 2, 3, 4, 5), zeros}, result;
    assert_fails(harness_run(&harness, PASS("map", {"expr=a + b"}, {&a, &b}), NULL),
                 "'b' is 4 uint8 (axes x), which does not broadcast with 4x5");
    assert_fails(harness_run(&harness, PASS("map", {"expr=a + b"}, {&a, &unnamed}), NULL), "axes unnamed");
    struct image one = {SHAPED(DTYPE_UINT8, 1), (uint8_t[]){7}};
    assert_ok(harness_run(&harness, PASS("map", {"expr=a + b + c"}, {&one, &unnamed, &unnamed}), &result));
    ck_assert_str_eq(layout_text(&result.layout).text, "2x3x4x5 float32");
    ck_assert_double_eq(image_at(&result, 119), 7);
    free(result.data);
}

START_TEST(an_integer_result_rounds_and_a_misfit_poisons_it)
{
    float values[] = {0.5F, 1.5F, -0.4F, 254.6F, 7, 9, 3};
    struct image a = {SHAPED(DTYPE_FLOAT32, 7), values}, result;
    const struct pass *pass = PASS("map", {"expr=a", "dtype=uint8"}, {&a});
    assert_ok(harness_run(&harness, pass, &result));
    ck_assert_mem_eq(result.data, ((uint8_t[]){0, 2, 0, 255, 7, 9, 3}), 7);
    free(result.data);
    values[6] = NAN;
    assert_fails(harness_run(&harness, pass, NULL), "at x=6 is NaN or does not fit uint8");
    values[2] = 255.5F;
    assert_fails(harness_run(&harness, pass, NULL), "at x=2 is");
    ck_assert_int_eq(harness.result_status, CLSCHED_FAILED);
}

START_TEST(clipping_reaches_the_limits_of_each_dtype)
{
    static const struct {
        const char *dtype;
        double least, most;
    } CASES[] = {{"dtype=int8", -128, 127},
                 {"dtype=uint16", 0, 65535},
                 {"dtype=int32", INT32_MIN, INT32_MAX},
                 {"dtype=uint32", 0, UINT32_MAX},
                 {"dtype=int64", -0x1p63, 0x1p63},
                 {"dtype=uint64", 0, 0x1p64}};
    struct image a = {SHAPED(DTYPE_FLOAT32, 5),
                      (float[]){-1e30F, 1e30F, NAN, 2.5F, (float)(CASES[_i].most + 1)}},
                 result;
    assert_ok(harness_run(&harness, PASS("map", {"expr=a", CASES[_i].dtype, "clip=true"}, {&a}), &result));
    const double expected[] = {CASES[_i].least, CASES[_i].most, 0, 2, CASES[_i].most};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_double_eq(image_at(&result, i), expected[i]);
    free(result.data);
}

void test_suite(TCase *tests)
{
    harness_for_each_test(tests, &harness, CLSCHED_OPTIONS(.isolate = true));
    tcase_add_loop_test(tests, expressions_mean_what_they_say, 0, 2 * COUNT_OF(TEXTS));
    tcase_add_test(tests, the_other_functions_and_casts_compile);
    tcase_add_test(tests, anything_but_one_expression_is_refused_before_it_runs);
    tcase_add_loop_test(tests, random_arrays_broadcast_by_axis_name, 0, 12);
    tcase_add_test(tests, shapes_that_do_not_broadcast_are_named);
    tcase_add_test(tests, an_integer_result_rounds_and_a_misfit_poisons_it);
    tcase_add_loop_test(tests, clipping_reaches_the_limits_of_each_dtype, 0, 6);
}
