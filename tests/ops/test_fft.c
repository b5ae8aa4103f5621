/* A plan that is wrong is caught by its self-test, remembered, and replaced. */
#include "base/util.h"
#include "ops/fft/design.h"
#include "support/support.h"

#include <stdlib.h>

static const struct fft_grid GRIDS[2] = {{{8, 16, 16}}, {{8, 18, 18}}};

/* The faulty engine is VkFFT with one of these on its first grid, or with `always`, on both. */
static enum { SWAPPED_BINS, ONE_BAD_CELL } fault;
static bool always;
static size_t planned_length;
static int plans_made;

static struct error *faulty_create(clsched_call *call, const struct fft_axes *axes, size_t bytes,
                                   void **state)
{
    plans_made++;
    planned_length = axes->n[0];
    return VKFFT_ENGINE.create(call, axes, bytes, state);
}

/* Its own inverse, so a round trip would not show it. */
static void swap_halves(clsched_call *call, cl_mem data, cl_mem temporary)
{
    size_t half = fft_grid_bytes(&GRIDS[planned_length != GRIDS[0].n[2]]) / 2;
    cl_command_queue queue = clsched_call_queue(call);
    clEnqueueCopyBuffer(queue, data, temporary, 0, half, half, 0, NULL, NULL);
    clEnqueueCopyBuffer(queue, data, temporary, half, 0, half, 0, NULL, NULL);
    clEnqueueCopyBuffer(queue, temporary, data, 0, 0, 2 * half, 0, NULL, NULL);
}

static struct error *faulty_run(clsched_call *call, void *state, enum fft_direction direction, cl_mem data,
                                cl_mem temporary)
{
    bool faulty = always || planned_length == GRIDS[0].n[2];
    if (faulty && fault == SWAPPED_BINS && direction == FFT_INVERSE)
        swap_halves(call, data, temporary);
    struct error *error = VKFFT_ENGINE.run(call, state, direction, data, temporary);
    if (faulty && fault == SWAPPED_BINS && direction == FFT_FORWARD)
        swap_halves(call, data, temporary);
    if (faulty && fault == ONE_BAD_CELL && direction == FFT_INVERSE)
        clEnqueueFillBuffer(clsched_call_queue(call), data, &(float){1e9F}, 4, 4000, 4, 0, NULL, NULL);
    return error;
}

struct attempt {
    const struct fft_engine *engines[3];
    struct fft_plan taken;
};

static int try_engines(clsched_call *call, void *user)
{
    struct attempt *attempt = user;
    struct fft_plan *plan = NULL;
    struct error *error = fft_plan_from(attempt->engines, call, GRIDS, clsched_call_mem(call, 0),
                                        clsched_call_mem(call, 1), &plan);
    if (plan) {
        attempt->taken = *plan;
        fft_plan_free(plan);
    }
    return error_to_call(call, error);
}

static int plan_with(clsched *s, struct attempt *attempt)
{
    clsched_submit(s, CLSCHED_TASK(.enqueue = try_engines, .user = attempt,
                                   CLSCHED_ARGS(CLSCHED_SCRATCH(MIB), CLSCHED_SCRATCH(MIB))));
    return clsched_wait(s);
}

START_TEST(a_wrong_plan_gives_way_to_the_next_grid_then_engine_then_an_error)
{
    setenv("CLSCHED_CACHE_DIR", "cache", 1);
    fault = _i;
    struct fft_engine once = {"once", VKFFT_ENGINE.version, faulty_create, faulty_run, VKFFT_ENGINE.destroy};
    struct fft_engine broken = once;
    broken.name = "broken";
    clsched *s = clsched_open(NULL);

    struct attempt attempt = {{&once}};
    ck_assert_msg(plan_with(s, &attempt) == 0, "%s", clsched_error(s));
    ck_assert_uint_eq(attempt.taken.grid.n[2], GRIDS[1].n[2]);

    always = true;
    ck_assert_int_ne(plan_with(s, &(struct attempt){{&broken}}), 0);
    assert_contains(clsched_error(s), "broken on a grid of 8x16x16: it gives wrong results");

    plans_made = 0;
    attempt = (struct attempt){{&broken, &VKFFT_ENGINE}};
    ck_assert_int_eq(plan_with(s, &attempt), 0);
    ck_assert_ptr_eq(attempt.taken.engine, &VKFFT_ENGINE);
    ck_assert_int_eq(plans_made, 0);
    clsched_close(s);
}

START_TEST(a_fast_length_is_smooth_and_not_much_longer)
{
    for (size_t least = 1; least < 5000; least++) {
        size_t length = fft_fast_length(least, true), rest = length;
        for (size_t prime = 2; prime <= 7; prime++)
            while (rest % prime == 0)
                rest /= prime;
        if (rest != 1 || length % 2 || length < least || length > least + least / 4 + 8)
            ck_abort_msg("%zu for %zu", length, least);
    }
    ck_assert_uint_eq(fft_fast_length(1, false), 1);
}

struct fused_case {
    struct fused_request request;
    struct fused_limits limits[2];
    int attempt;
};

static int try_limits(clsched_call *call, void *user)
{
    const struct fused_case *own = user;
    struct fft_plan *plan = NULL;
    struct error *error = fused_plan_within(own->limits, own->attempt + 1, call, &own->request,
                                            clsched_call_mem(call, 0), clsched_call_mem(call, 1), &plan);
    if (plan && plan->attempt != own->attempt)
        error = error_new(CLSCHED_FAILED, "attempt %d was taken", plan->attempt);
    if (plan)
        fft_plan_free(plan);
    return error_to_call(call, error);
}

/* A GPU's designs, on whichever device is here, and three stages in vector lanes. The last has too little
 * local memory at first. */
START_TEST(fused_plans_prove_right_within_any_limits)
{
    static struct fused_case cases[] = {
        {{{{60, 104, 240}}, {23, 4, 5}}, {{64, 16 * KIB, 5}}},
        {{{{12, 24, 48}}, {5, 4, 5}}, {{256, 16 * KIB, 24, MIB}}},
        {{{{2, 120, 336}}, {1, 19, 3}}, {{.threads = 1, .radix = 5}}},
        {{{{1, 136, 176}}, {1, 40, 3}}, {{256, 512, 24}, {256, 4 * KIB, 24}}, 1},
    };
    clsched *s = clsched_open(NULL);
    clsched_submit(s, CLSCHED_TASK(.enqueue = try_limits, .user = &cases[_i],
                                   CLSCHED_ARGS(CLSCHED_SCRATCH(8 * MIB), CLSCHED_SCRATCH(8 * MIB))));
    ck_assert_msg(clsched_wait(s) == 0, "%s", clsched_error(s));
    clsched_close(s);
}

START_TEST(every_fused_grid_is_tight_and_has_a_design_for_a_gpu)
{
    const struct fused_limits limits = {256, 48 * KIB - 64, 24};
    for (size_t least = 2; least <= 5000; least += 1 + least / 200) {
        struct fused_request request = {.psf = {2, 2, 2}};
        struct fused_design design;
        bool fine = fused_choose_grid((size_t[]){least, least, least}, request.psf, &request.grid) &&
                    fused_design(&request, &limits, &design);
        for (int axis = 0; axis < 3 && fine; axis++) {
            size_t length = request.grid.n[axis];
            fine = length >= least && length <= least + least / 8 + 16 &&
                   axis_length(&design.axes[axis]) == (axis == 2 ? length / 2 : length);
        }
        if (!fine)
            ck_abort_msg("for a length of %zu", least);
    }
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, a_wrong_plan_gives_way_to_the_next_grid_then_engine_then_an_error, 0, 2);
    tcase_add_loop_test(tests, fused_plans_prove_right_within_any_limits, 0, 4);
    tcase_add_test(tests, every_fused_grid_is_tight_and_has_a_design_for_a_gpu);
    tcase_add_test(tests, a_fast_length_is_smooth_and_not_much_longer);
}
