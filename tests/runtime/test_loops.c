/* The parallel for, pinning, cancelling everything, and an application's own context. */
#include "runtime/fixture.h"

#include <clsched/opencl.h>
#include <stdlib.h>

static int sum_of_part(clsched_call *call, void *latch)
{
    uint64_t *sum = clsched_call_data(call, 0), end = *(uint64_t *)clsched_call_data(call, 2);
    *sum = 0;
    for (uint64_t i = *(uint64_t *)clsched_call_data(call, 1); i < end; i++)
        *sum += i;
    return task_meet(call, latch);
}

START_TEST(the_parts_of_a_range_run_at_once_and_each_has_its_result)
{
    struct latch all_three = LATCH(3);
    const clsched_range range = {10, 35, 10};
    const uint64_t expected[] = {145, 245, 160};
    clsched_future *futures[3];
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 3});
    ck_assert_uint_eq(clsched_range_parts(&range), 3);
    clsched_for(s, &range,
                CLSCHED_TASK(.host = sum_of_part, .user = &all_three,
                             CLSCHED_ARGS(CLSCHED_RESULT(sizeof(uint64_t)), CLSCHED_INDEX, CLSCHED_END)),
                futures);
    for (int i = 0; i < 3; i++) {
        uint64_t sum = 0;
        ck_assert_int_eq(clsched_future_result(futures[i], &sum), 0);
        ck_assert_uint_eq(sum, expected[i]);
    }
    clsched_future_release(futures[0]);
    clsched_close(s);
}

START_TEST(a_loop_of_kernels_uses_every_device)
{
    enum { PARTS = 64, STEP = 1 << 16 };
    /* PoCL's macros rename a kernel that is called like a built-in function. */
    const char *source =
        "kernel void step(global uint *x, ulong first) { x[get_global_id(0)] = first >> 16; }";
    clsched *s = open_arranged(_i, (clsched_options){0});
    clsched_buffer *tiles[PARTS];
    for (int i = 0; i < PARTS; i++)
        tiles[i] = clsched_buffer_new(s, STEP * sizeof(uint32_t), NULL);
    clsched_for(s, CLSCHED_RANGE(.end = PARTS * STEP, .step = STEP),
                CLSCHED_TASK(.kernel = clsched_kernel_from_source(s, source, "step"),
                             CLSCHED_ARGS(CLSCHED_EACH_OUT(tiles), CLSCHED_INDEX)),
                NULL);
    assert_waits(s);
    for (uint32_t i = 0; i < PARTS; i++)
        ck_assert_uint_eq(read_uniform(tiles[i]), i);
    ck_assert(clsched_get_device_stats(s, 0).info.gpu || clsched_get_device_stats(s, 1).tasks > 0);
    clsched_close(s);
}

START_TEST(a_pinned_task_runs_where_it_is_told)
{
    clsched *s = open_arranged(TWO_ISOLATED, (clsched_options){0});
    clsched_buffer *x = clsched_buffer_new(s, 4, NULL);
    clsched_task task = {kernel_add(s), CLSCHED_ARGS(CLSCHED_INOUT(x), CLSCHED_UINT(1)), .global = {1},
                         .devices = "1"};
    for (int i = 0; i < 5; i++)
        clsched_submit(s, &task);
    assert_waits(s);
    ck_assert_uint_eq(clsched_get_device_stats(s, 1).tasks, 5);
    task.devices = "fastest";
    clsched_submit(s, &task);
    assert_wait_fails(s, CLSCHED_INVALID, "not a device selector");
    clsched_close(s);
}

static int run_until_cancelled(clsched_call *call, void *latches)
{
    latch_arrive(latches);
    latch_wait((struct latch *)latches + 1);
    return clsched_call_cancelled(call) ? CLSCHED_CANCELLED : 0;
}

START_TEST(cancelling_everything_leaves_the_handle_usable)
{
    struct latch latches[] = {LATCH(1), LATCH(1)}, never = LATCH(1000);
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 1});
    clsched_future *running;
    clsched_submit(s, CLSCHED_TASK(.host = run_until_cancelled, .user = latches, .future = &running));
    for (int i = 0; i < 100; i++)
        clsched_submit(s, CLSCHED_TASK(.host = task_arrive, .user = &never));
    latch_wait(&latches[0]);
    clsched_cancel(s);
    latch_arrive(&latches[1]);
    assert_wait_fails(s, CLSCHED_CANCELLED, "cancelled");
    ck_assert_int_eq(clsched_future_poll(running), CLSCHED_CANCELLED);
    clsched_submit(s, CLSCHED_TASK(.host = task_arrive, .user = &never));
    assert_waits(s);
    ck_assert_int_eq(never.count, 999);
    clsched_close(s);
}

static int note_device(clsched_call *call, void *device)
{
    *(cl_device_id *)device = clsched_call_device(call);
    return 0;
}

static cl_device_id first_device(void)
{
    cl_device_id device = NULL;
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_submit(s, CLSCHED_TASK(.enqueue = note_device, .user = &device));
    clsched_close(s);
    return device;
}

START_TEST(an_application_keeps_its_own_context_and_buffers)
{
    enum { BYTES = 1 << 20 };
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem mem = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    clsched *s = clsched_open_in(context, CLSCHED_OPTIONS(.device_memory = _i ? BYTES / 2 : 0));
    clsched_buffer *buffer = clsched_buffer_adopt_mem(s, mem);
    for (uint32_t round = 0; round < 3; round++) {
        uint32_t seen[8], last = 0;
        clEnqueueFillBuffer(queue, mem, &round, sizeof round, 0, BYTES, 0, NULL, NULL);
        clFinish(queue);
        for (int i = 0; i < 8; i++) {
            clsched_submit(
                s, CLSCHED_TASK(.host = task_peek, .user = &seen[i], CLSCHED_ARGS(CLSCHED_IN(buffer))));
            submit_add(s, buffer, 10);
        }
        assert_waits(s);
        clEnqueueReadBuffer(queue, mem, CL_TRUE, BYTES - sizeof last, sizeof last, &last, 0, NULL, NULL);
        ck_assert(seen[0] == round && seen[7] == round + 70 && last == round + 80);
    }
    clsched_close(s);

    s = clsched_open(NULL);
    ck_assert_ptr_null(clsched_buffer_adopt_mem(s, mem));
    assert_wait_fails(s, CLSCHED_INVALID, "clsched_open_in");
    clsched_close(s);
    ck_assert(clReleaseMemObject(mem) == CL_SUCCESS && clReleaseCommandQueue(queue) == CL_SUCCESS &&
              clReleaseContext(context) == CL_SUCCESS);
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, the_parts_of_a_range_run_at_once_and_each_has_its_result);
    tcase_add_loop_test(tests, a_loop_of_kernels_uses_every_device, TWO_IN_ONE_CONTEXT, ARRANGEMENTS);
    tcase_add_test(tests, a_pinned_task_runs_where_it_is_told);
    tcase_add_test(tests, cancelling_everything_leaves_the_handle_usable);
    tcase_add_loop_test(tests, an_application_keeps_its_own_context_and_buffers, 0, 2);
}
