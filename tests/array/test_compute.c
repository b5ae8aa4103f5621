/* Maps, stencils and reductions against plain loops, under budgets that cut the arrays into many tiles. */
#include "array/scene.h"
#include "base/random.h"
#include "runtime/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Weighs each neighbour differently, and adds the position, so that no mix-up of halo or origin cancels. */
static const char WEIGH[] =
    "kernel void weigh(global float *out, global const float *in, global const float *table, long8 n, long8 "
    "origin,"
    "                  int hz, int hy, int hx) {"
    "    long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);"
    "    if (x < hx || y < hy || z < hz || x >= n.s0 - hx || y >= n.s1 - hy || z >= n.s2 - hz) return;"
    "    for (long c = 0; c < n.s3; c++) {"
    "        long at = ((c * n.s2 + z) * n.s1 + y) * n.s0 + x;"
    "        float sum = (origin.s0 + x) + 2 * (origin.s1 + y) + 3 * (origin.s2 + z);"
    "        for (int k = -hz; k <= hz; k++) for (int j = -hy; j <= hy; j++) for (int i = -hx; i <= hx; i++)"
    "            sum += table[(k + 2 * j + 3 * i + 70) % 7] * in[at + (k * n.s1 + j) * n.s0 + i];"
    "        out[at] += sum; } }";

static const float TABLE[] = {1, 2, 3, 5, 7, 11, 13};

static long inside(long i, long n, clsched_edge edge)
{
    while (i < 0 || i >= n) {
        if (edge == CLSCHED_EDGE_ZERO)
            return -1;
        i = edge == CLSCHED_EDGE_NEAREST || n == 1 ? (i < 0 ? 0 : n - 1)
            : edge == CLSCHED_EDGE_PERIODIC        ? (i + n) % n
                                                   : (i < 0 ? -i : 2 * n - 2 - i);
    }
    return i;
}

/* `n` and `at` are c, z, y, x. */
static float weighed(const float *in, const long n[4], const long at[4], const size_t *halo,
                     clsched_edge edge)
{
    float sum = (float)(at[3] + 2 * at[2] + 3 * at[1]);
    long hz = (long)halo[0], hy = (long)halo[1], hx = (long)halo[2];
    for (long k = -hz; k <= hz; k++) {
        for (long j = -hy; j <= hy; j++) {
            for (long i = -hx; i <= hx; i++) {
                long z = inside(at[1] + k, n[1], edge), y = inside(at[2] + j, n[2], edge),
                     x = inside(at[3] + i, n[3], edge);
                if (z >= 0 && y >= 0 && x >= 0)
                    sum +=
                        TABLE[(k + 2 * j + 3 * i + 70) % 7] * in[((at[0] * n[1] + z) * n[2] + y) * n[3] + x];
            }
        }
    }
    return sum;
}

static clsched_array *weigh(clsched *s, clsched_array *in, const size_t *halo, clsched_edge edge)
{
    clsched_array *table = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_FLOAT32, {COUNT_OF(TABLE)}), TABLE);
    return clsched_stencil(s,
                           CLSCHED_STENCIL(clsched_kernel_from_source(s, WEIGH, "weigh"), {in, table},
                                           {halo[0], halo[1], halo[2]}, edge, .local = {8, 4, 1},
                                           CLSCHED_ARGS(CLSCHED_INT((int)halo[0]), CLSCHED_INT((int)halo[1]),
                                                        CLSCHED_INT((int)halo[2]))));
}

struct scene {
    long n[4];
    float *values;
};

static int copy_cell(clsched_call *call, const clsched_region *cell, void *data, void *user)
{
    (void)call;
    const struct scene *scene = user;
    const long *n = scene->n;
    for (size_t row = 0; row < cell->shape[0] * cell->shape[1] * cell->shape[2]; row++) {
        size_t c = cell->start[0] + row / cell->shape[2] / cell->shape[1];
        size_t z = cell->start[1] + row / cell->shape[2] % cell->shape[1],
               y = cell->start[2] + row % cell->shape[2];
        memcpy((float *)data + row * cell->shape[3],
               scene->values + ((c * n[1] + z) * n[2] + y) * n[3] + cell->start[3],
               cell->shape[3] * sizeof(float));
    }
    return 0;
}

/* Odd rounds have a lazy input, and read only a region. */
static void check_a_stencil(clsched *s, uint64_t *seed, int round)
{
    struct scene scene = {{1 + random_below(seed, 2), 1 + random_below(seed, 30), 1 + random_below(seed, 40),
                           8 + random_below(seed, 40)}};
    /* Rows that take several work-groups. */
    if (round % 7 == 6)
        scene = (struct scene){{1, 1, 2, 4090 + random_below(seed, 12)}};
    const long *n = scene.n;
    size_t halo[] = {random_below(seed, 3), random_below(seed, 3), random_below(seed, 4)};
    clsched_edge edge = (clsched_edge)(round / 2 % 4);
    clsched_layout layout = {CLSCHED_FLOAT32, {n[0], n[1], n[2], n[3]}, "czyx"};
    scene.values = random_floats(seed, (size_t)(n[0] * n[1] * n[2] * n[3]), 100);
    clsched_array *in =
        round % 2 ? clsched_cells(s, CLSCHED_CELLS(.layout = layout, copy_cell, &scene, {1, 7, 9, 11}))
                  : clsched_array_new(s, &layout, scene.values);
    clsched_region region = {0};
    size_t count = 1;
    for (int axis = 0; axis < 4; axis++) {
        region.start[axis] = round % 2 ? (size_t)random_below(seed, (int)n[axis] / 2 + 1) : 0;
        count *= region.shape[axis] = (size_t)n[axis] - region.start[axis];
    }
    float *found = malloc(count * sizeof *found);
    clsched_array *out = weigh(s, in, halo, edge);
    clsched_array_release(in);
    ck_assert_msg(clsched_array_read(out, &region, found) == 0, "round %d: %.2000s", round, clsched_error(s));
    for (size_t i = 0; i < count; i++) {
        long at[4];
        for (size_t axis = 4, rest = i; axis-- > 0; rest /= region.shape[axis])
            at[axis] = (long)(region.start[axis] + rest % region.shape[axis]);
        if (found[i] != weighed(scene.values, n, at, halo, edge))
            ck_abort_msg("round %d differs at %ld, %ld, %ld, %ld", round, at[0], at[1], at[2], at[3]);
    }
    clsched_array_release(out);
    assert_waits(s);
    free(found);
    free(scene.values);
}

START_TEST(a_stencil_sees_its_neighbours_across_tiles_and_devices)
{
    uint64_t seed = (uint64_t)_i;
    clsched *s = open_arranged(_i, (clsched_options){.host_memory = 256 * KIB,
                                                     .scribble = true,
                                                     .device_memory = _i >= TWO_DISCRETE ? 128 * KIB : 0});
    for (int round = 0; round < 16; round++)
        check_a_stencil(s, &seed, round);
    ck_assert_uint_le(clsched_get_stats(s).host_peak_bytes, 256 * KIB);
    clsched_close(s);
}

START_TEST(a_map_broadcasts_over_arrays_that_are_tiled_unalike)
{
    uint64_t seed = 1;
    enum { Z = 23, Y = 37, X = 41 };
    clsched *s = open_arranged(_i, (clsched_options){.host_memory = 256 * KIB,
                                                     .scribble = true,
                                                     .device_memory = _i >= TWO_DISCRETE ? 96 * KIB : 0});
    float *stack = random_floats(&seed, Z * Y * X, 1000), *plane = random_floats(&seed, Y * X, 1000);
    static uint8_t bytes[Z * Y * X];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    clsched_array *a = floats_new(s, (size_t[5]){Z, Y, X}, stack),
                  *b = floats_new(s, (size_t[5]){Y, X}, plane);
    clsched_array *c = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT8, {Z, Y, X}), bytes);
    ck_assert(clsched_array_tiles(a) > clsched_array_tiles(c) && clsched_array_tiles(c) > 1);
    clsched_array *most = clsched_reduce(a, "max");
    const int32_t *found =
        contents_of(s, clsched_map(s, CLSCHED_MAP("a * b + c - d", {a, b, c, most}, CLSCHED_INT32)));
    for (size_t i = 0; i < sizeof bytes; i++)
        if (found[i] != (int32_t)(stack[i] * plane[i % (Y * X)]) + bytes[i] - 999)
            ck_abort_msg("element %zu is %d", i, found[i]);
    free(stack);
    free(plane);
    clsched_close(s);
}

START_TEST(reductions_are_right_at_every_length)
{
    static const size_t LENGTHS[] = {1, 2, 3, 4, 5, 7, 1023, 1024, 1029, 16384, 16385, 16390, 100003};
    uint64_t seed = 2;
    clsched *s = open_arranged(TWO_ISOLATED, (clsched_options){.device_memory = 4 * MIB, .scribble = true});
    for (const size_t *length = LENGTHS; length < LENGTHS + COUNT_OF(LENGTHS); length++) {
        int16_t *values = malloc(*length * sizeof *values);
        double sum = 0, least = INFINITY, furthest = 0;
        for (size_t i = 0; i < *length; i++) {
            values[i] = (int16_t)(random_below(&seed, 60000) - 29000);
            sum += values[i];
            least = fmin(least, values[i]);
            furthest = fmax(furthest, abs(values[i]));
        }
        clsched_array *array = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_INT16, {*length}), values);
        ck_assert_double_eq(clsched_array_value(clsched_reduce(array, "sum"), 0), sum);
        ck_assert_double_eq(clsched_array_value(clsched_reduce(array, "min"), 0), least);
        ck_assert_double_eq(fabs(clsched_array_value(clsched_reduce(array, "max(fabs(a), fabs(b))"), 0)),
                            furthest);
        free(values);
    }
    clsched_close(s);
}

START_TEST(a_sum_has_the_same_bits_on_every_run_and_keeps_a_nan)
{
    enum { COUNT = 300000 };
    static float values[COUNT];
    uint64_t seed = 3;
    long double exact = 0;
    for (size_t i = 0; i < COUNT; i++)
        exact += values[i] = (float)exp(40 * random_unit(&seed));
    clsched *s = open_arranged(TWO_ISOLATED, (clsched_options){.device_memory = 512 * KIB});
    double first = 0;
    for (int run = 0; run < 5; run++) {
        clsched_array *array = floats_new(s, (size_t[5]){COUNT}, values);
        double sum = clsched_array_value(clsched_reduce(array, "sum"), 0);
        first = run ? first : sum;
        ck_assert(sum == first && fabsl(sum / exact - 1) < 1e-14);
        clsched_array_release(array);
    }
    values[COUNT / 2] = NAN;
    ck_assert(
        isnan(clsched_array_value(clsched_reduce(floats_new(s, (size_t[5]){COUNT}, values), "max"), 0)));
    assert_waits(s);
    clsched_close(s);
}

START_TEST(writing_to_tiles_leaves_what_was_made_from_them_alone)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.host_memory = MIB});
    clsched_array *array = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT32, {100, 200}), NULL);
    clsched_array *cells = clsched_cells(s, CLSCHED_CELLS(clsched_array_crop(array, NULL)));
    ck_assert_uint_gt(clsched_array_tiles(array), 1);
    for (size_t i = 0; i < clsched_array_tiles(array); i++)
        submit_add(s, clsched_array_tile(array, i).buffer,
                   (uint32_t)clsched_array_tile(array, i).region.start[0] + 1);
    ck_assert_double_eq(clsched_array_value(array, 0), 1);
    ck_assert_double_gt(clsched_array_value(array, 100 * 200 - 1), 50);
    ck_assert_double_eq(clsched_array_value(cells, 0), 0);
    clsched_array_freeze(array);
    submit_add(s, clsched_array_tile(array, 0).buffer, 1);
    assert_wait_fails(s, CLSCHED_INVALID, "frozen");
    clsched_close(s);
}

START_TEST(a_wrong_call_names_its_cause_and_the_first_one_sticks)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.host_memory = MIB});
    clsched_array *a = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT8, {300, 400}), NULL);
    clsched_array *none = clsched_array_new(s, CLSCHED_LAYOUT(.shape = {3}), NULL);
    ck_assert(isnan(
        clsched_array_value(clsched_reduce(clsched_map(s, CLSCHED_MAP("a + b", {none, a})), "sum"), 0)));
    assert_wait_fails(s, CLSCHED_INVALID, "clsched_array_new: 0 is no dtype");
    clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT8, {3, 0, 2}), NULL);
    assert_wait_fails(s, CLSCHED_INVALID, "3x0x2 uint8 is empty");
    clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT8, {3, 2}, "xy"), NULL);
    assert_wait_fails(s, CLSCHED_INVALID, "in that order");
    clsched_map(s, CLSCHED_MAP("a + b", {a}));
    assert_wait_fails(s, CLSCHED_INVALID, "'b' is not");
    clsched_reduce(a, "mean");
    assert_wait_fails(s, CLSCHED_INVALID, "an operator is sum, min, max, or");
    clsched_array_read(a, CLSCHED_REGION({0, 399}, {1, 2}), (char[2]){0});
    assert_wait_fails(s, CLSCHED_INVALID, "on axis 1 the region, 2 from 399 on");
    weigh(s, a, (size_t[]){0, 1, 1}, CLSCHED_EDGE_ZERO);
    assert_wait_fails(s, CLSCHED_INVALID, "kernel 'weigh'");
    ck_assert(isnan(clsched_array_value(clsched_map(s, CLSCHED_MAP("a - 1", {a}, .into = a)), 7)));
    assert_wait_fails(s, CLSCHED_FAILED, "the value at y=0, x=0 is NaN or does not fit uint8");
    clsched_close(s);
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, a_stencil_sees_its_neighbours_across_tiles_and_devices, 0, ARRANGEMENTS);
    tcase_add_loop_test(tests, a_map_broadcasts_over_arrays_that_are_tiled_unalike, 0, ARRANGEMENTS);
    tcase_add_test(tests, reductions_are_right_at_every_length);
    tcase_add_test(tests, a_sum_has_the_same_bits_on_every_run_and_keeps_a_nan);
    tcase_add_test(tests, writing_to_tiles_leaves_what_was_made_from_them_alone);
    tcase_add_test(tests, a_wrong_call_names_its_cause_and_the_first_one_sticks);
}
