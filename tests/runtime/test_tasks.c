/* Order, overlap, failure, futures and nesting, through the C API. */
#include "runtime/fixture.h"

#include <stdatomic.h>
#include <stdlib.h>

START_TEST(each_reader_sees_the_version_of_its_place_in_the_program)
{
    enum { STEPS = 200 };
    uint32_t seen[STEPS];
    clsched *s = open_arranged(_i, (clsched_options){.workers = 4});
    clsched_buffer *field = clsched_buffer_new(s, 256 * KIB, NULL);
    for (int i = 0; i < STEPS; i++) {
        submit_add(s, field, 3);
        clsched_submit(s, CLSCHED_TASK(.host = task_peek, .user = &seen[i], CLSCHED_ARGS(CLSCHED_IN(field))));
    }
    assert_waits(s);
    for (uint32_t i = 0; i < STEPS; i++)
        ck_assert_uint_eq(seen[i], 3 * (i + 1));
    clsched_close(s);
}

START_TEST(a_writer_does_not_wait_for_slow_readers)
{
    struct latch all_four = LATCH(4);
    clsched *s = open_arranged(_i, (clsched_options){.workers = 4});
    clsched_buffer *field = clsched_buffer_new(s, 4 * KIB, NULL);
    for (int i = 0; i < 4; i++) {
        submit_add(s, field, 1);
        clsched_submit(s,
                       CLSCHED_TASK(.host = task_meet, .user = &all_four, CLSCHED_ARGS(CLSCHED_IN(field))));
    }
    assert_waits(s);
    ck_assert_uint_eq(read_uniform(field), 4);
    clsched_close(s);
}

static int take_turn(clsched_call *call, void *turn)
{
    return (*(int *)turn)++ != *(int *)clsched_call_data(call, 0);
}

START_TEST(a_lane_keeps_its_order_past_a_failure)
{
    int turn = 0;
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 4});
    clsched_lane *lane = clsched_lane_new(s);
    for (int i = 0; i < 500; i++) {
        clsched_submit(
            s, CLSCHED_TASK(.host = take_turn, .user = &turn, .lane = lane, CLSCHED_ARGS(CLSCHED_INT(i))));
        if (i == 499 / 2)
            clsched_submit(s, CLSCHED_TASK(.host = task_return_7, .lane = lane));
    }
    ck_assert_int_eq(clsched_wait(s), 7);
    ck_assert_int_eq(turn, 500);
    clsched_close(s);
}

START_TEST(failure_travels_through_data_until_an_out_replaces_it)
{
    clsched *s = open_arranged(_i, (clsched_options){0});
    clsched_buffer *bad = clsched_buffer_new(s, 64, NULL), *good = clsched_buffer_new(s, 64, NULL);
    clsched_future *reader;
    uint32_t seen = 99, ignored[16];
    clsched_submit(s, CLSCHED_TASK(.host = task_return_7, .name = "load",
                                   CLSCHED_ARGS(CLSCHED_OUT(bad), CLSCHED_IN(good))));
    submit_add(s, bad, 1);
    submit_add(s, good, 5);
    clsched_submit(
        s, CLSCHED_TASK(.host = task_peek, .user = &seen, .future = &reader, CLSCHED_ARGS(CLSCHED_IN(bad))));
    ck_assert_int_eq(clsched_future_wait(reader), 7);
    ck_assert_str_eq(clsched_future_error(reader), "load: its function returned 7");
    ck_assert_int_eq(clsched_buffer_read(bad, ignored), 7);
    ck_assert_uint_eq(seen, 99);
    assert_wait_fails(s, 7, "load");

    clsched_submit(s, CLSCHED_TASK(.host = task_fill, CLSCHED_ARGS(CLSCHED_OUT(bad), CLSCHED_UINT(2))));
    submit_add(s, bad, 1);
    assert_waits(s);
    ck_assert_str_eq(clsched_error(s), "");
    ck_assert_uint_eq(read_uniform(bad), 3);
    ck_assert_uint_eq(read_uniform(good), 5);
    clsched_close(s);
}

static int fail_after(clsched_call *call, void *latch)
{
    latch_wait(latch);
    return clsched_call_fail(call, "the %s one", "earlier");
}

START_TEST(the_failure_that_is_kept_is_the_first_in_the_program)
{
    struct latch later_failed = LATCH(1);
    clsched_future *later;
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 2});
    clsched_submit(s, CLSCHED_TASK(.host = fail_after, .user = &later_failed));
    clsched_submit(s, CLSCHED_TASK(.host = task_return_7, .future = &later));
    clsched_future_wait(later);
    latch_arrive(&later_failed);
    assert_wait_fails(s, CLSCHED_FAILED, "host task 1: the earlier one");
    clsched_close(s);
}

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

START_TEST(a_refused_task_poisons_its_outputs_and_is_released)
{
    atomic_int released = 0;
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_buffer *buffer = clsched_buffer_new(s, 4, NULL);
    int status =
        clsched_submit(s, CLSCHED_TASK(.host = task_return_7, .user = &released, .release = count_release,
                                       CLSCHED_ARGS(CLSCHED_IN(buffer), CLSCHED_OUT(buffer))));
    ck_assert_int_eq(status, CLSCHED_INVALID);
    ck_assert_int_eq(clsched_buffer_read(buffer, &(uint32_t){0}), CLSCHED_INVALID);
    assert_wait_fails(s, CLSCHED_INVALID, "the same buffer");
    ck_assert_int_eq(released, 1);
    clsched_close(s);
}

START_TEST(a_program_may_check_once_at_the_end)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_kernel *missing = clsched_kernel_from_file(s, "missing.cl", "f");
    ck_assert_int_ne(clsched_submit(s, CLSCHED_TASK(.kernel = missing, .global = {1})), 0);
    assert_wait_fails(s, CLSCHED_IO, "missing.cl: No such file");
    clsched_close(s);

    s = clsched_open(CLSCHED_OPTIONS(.devices = "57"));
    clsched_buffer *buffer = clsched_buffer_new(s, 4, NULL);
    ck_assert_int_eq(submit_add(s, buffer, 1), CLSCHED_NO_DEVICE);
    assert_wait_fails(s, CLSCHED_NO_DEVICE, "device 57");
    clsched_close(s);
}

START_TEST(futures_can_be_polled_awaited_as_a_set_and_cancelled)
{
    struct latch gate = LATCH(1);
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 2});
    clsched_buffer *buffer = clsched_buffer_new(s, 4, NULL);
    clsched_future *futures[3];
    size_t index;
    clsched_submit(s, CLSCHED_TASK(.host = task_await, .user = &gate, .future = &futures[0],
                                   CLSCHED_ARGS(CLSCHED_INOUT(buffer))));
    clsched_submit(
        s, CLSCHED_TASK(.host = task_return_7, .future = &futures[1], CLSCHED_ARGS(CLSCHED_INOUT(buffer))));
    clsched_submit(s, CLSCHED_TASK(.host = task_arrive, .user = &LATCH(1), .future = &futures[2]));
    ck_assert_int_eq(clsched_future_wait_any(futures, 3, -1, &index), 0);
    ck_assert_uint_eq(index, 2);
    ck_assert_int_eq(clsched_future_poll(futures[0]), CLSCHED_PENDING);
    ck_assert_int_eq(clsched_future_wait_for(futures[0], 1e-3), CLSCHED_PENDING);
    clsched_future_cancel(futures[1]);
    ck_assert_int_eq(clsched_future_wait(futures[1]), CLSCHED_CANCELLED);
    latch_arrive(&gate);
    ck_assert_int_eq(clsched_future_wait_all(futures, 3), CLSCHED_CANCELLED);
    ck_assert_int_eq(clsched_buffer_read(buffer, &(uint32_t){0}), CLSCHED_CANCELLED);
    clsched_future_release(futures[0]);
    clsched_close(s);
}

struct window_count {
    atomic_int submitted, run, most_ahead;
};

static int note_lead(clsched_call *call, void *user)
{
    (void)call;
    struct window_count *count = user;
    int ahead = count->submitted - count->run++;
    count->most_ahead = MAX(ahead, count->most_ahead);
    return 0;
}

START_TEST(a_full_window_blocks_the_submitter)
{
    struct window_count count = {0};
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 1, .window = 5});
    for (; count.submitted < 5000; count.submitted++)
        clsched_submit(s, CLSCHED_TASK(.host = note_lead, .user = &count));
    assert_waits(s);
    ck_assert_int_eq(count.run, 5000);
    ck_assert_int_le(count.most_ahead, 5);
    clsched_close(s);
}

struct term {
    int n;
    uint32_t value;
};

static int fibonacci(clsched_call *call, void *user)
{
    struct term *term = user, parts[2] = {{term->n - 1}, {term->n - 2}};
    clsched *s = clsched_call_handle(call);
    clsched_future *futures[2];
    if (term->n < 2) {
        clsched_buffer *buffer = clsched_buffer_new(s, 4, NULL);
        submit_add(s, buffer, (uint32_t)term->n);
        int status = clsched_buffer_read(buffer, &term->value);
        clsched_buffer_release(buffer);
        return status;
    }
    for (int i = 0; i < 2; i++)
        clsched_submit(s, CLSCHED_TASK(.host = fibonacci, .user = &parts[i], .future = &futures[i]));
    int status = clsched_future_wait_all(futures, 2);
    term->value = parts[0].value + parts[1].value;
    return status;
}

START_TEST(tasks_nest_on_one_worker_with_a_window_of_one)
{
    struct term term = {11};
    clsched *s = open_arranged(_i, (clsched_options){.workers = 1, .window = 1});
    clsched_submit(s, CLSCHED_TASK(.host = fibonacci, .user = &term));
    assert_waits(s);
    ck_assert_uint_eq(term.value, 89);
    clsched_close(s);
}

static int wait_for_all(clsched_call *call, void *user)
{
    (void)user;
    return clsched_wait(clsched_call_handle(call));
}

static int wait_for_own_future(clsched_call *call, void *future)
{
    (void)call;
    return clsched_future_wait(*(clsched_future **)future);
}

static int add_to_foreign(clsched_call *call, void *buffer)
{
    return submit_add(clsched_call_handle(call), buffer, 1);
}

START_TEST(what_could_hang_or_race_inside_a_task_is_an_error)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_future *own;
    clsched_buffer *buffer = clsched_buffer_new(s, 4, NULL);
    clsched_submit(s, CLSCHED_TASK(.host = wait_for_all));
    assert_wait_fails(s, CLSCHED_INVALID, "clsched_wait inside a task");
    clsched_submit(s, CLSCHED_TASK(.host = wait_for_own_future, .user = &own, .future = &own));
    assert_wait_fails(s, CLSCHED_INVALID, "might never end");
    clsched_submit(s, CLSCHED_TASK(.host = add_to_foreign, .user = buffer));
    assert_wait_fails(s, CLSCHED_INVALID, "only a buffer that the task made");
    ck_assert_uint_eq(read_uniform(buffer), 0);
    clsched_close(s);
}

static int await_older_sibling(clsched_call *call, void *user)
{
    (void)user;
    clsched *s = clsched_call_handle(call);
    struct latch gate = LATCH(1);
    clsched_future *first, *second;
    clsched_submit(s, CLSCHED_TASK(.host = task_await, .user = &gate, .future = &first));
    clsched_submit(s, CLSCHED_TASK(.host = wait_for_own_future, .user = &first, .future = &second));
    clsched_future_wait_for(second, 0.02);
    latch_arrive(&gate);
    return clsched_future_wait(first) || clsched_future_wait(second);
}

START_TEST(a_nested_task_may_wait_for_an_older_sibling)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 3});
    clsched_submit(s, CLSCHED_TASK(.host = await_older_sibling));
    assert_waits(s);
    clsched_close(s);
}

static void read_in_release(void *buffer)
{
    clsched_buffer_read(buffer, &(uint32_t){0});
}

static void await_in_release(void *latch)
{
    latch_wait(latch);
}

START_TEST(a_release_holds_up_no_task_and_may_not_wait)
{
    struct latch next_ran = LATCH(1);
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_buffer *x = clsched_buffer_new(s, 4, NULL);
    clsched_task add = {kernel_add(s), CLSCHED_ARGS(CLSCHED_INOUT(x), CLSCHED_UINT(1)), .global = {1},
                        .user = &next_ran, .release = await_in_release};
    clsched_submit(s, &add);
    submit_add(s, x, 1);
    clsched_submit(s, CLSCHED_TASK(.host = task_arrive, .user = &next_ran, CLSCHED_ARGS(CLSCHED_IN(x))));
    assert_waits(s);
    add.user = x;
    add.release = read_in_release;
    clsched_submit(s, &add);
    assert_wait_fails(s, CLSCHED_INVALID, "may not submit tasks or wait");
    clsched_close(s);
}

static void *add_100_times(void *s)
{
    clsched_buffer *buffer = clsched_buffer_new(s, KIB, NULL);
    for (int i = 0; i < 100; i++)
        submit_add(s, buffer, 1);
    return clsched_wait(s) ? NULL : buffer;
}

START_TEST(threads_and_handles_work_side_by_side)
{
    clsched *handles[] = {open_arranged(ONE_DEVICE, (clsched_options){0}),
                          open_arranged(TWO_ISOLATED, (clsched_options){0})};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, add_100_times, handles[i % 2]), 0);
    for (int i = 0; i < 4; i++) {
        void *buffer;
        pthread_join(threads[i], &buffer);
        ck_assert_uint_eq(read_uniform(buffer), 100);
    }
    clsched_close(handles[0]);
    clsched_close(handles[1]);
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, each_reader_sees_the_version_of_its_place_in_the_program, 0, ARRANGEMENTS);
    tcase_add_loop_test(tests, a_writer_does_not_wait_for_slow_readers, 0, ARRANGEMENTS);
    tcase_add_test(tests, a_lane_keeps_its_order_past_a_failure);
    tcase_add_loop_test(tests, failure_travels_through_data_until_an_out_replaces_it, 0, ARRANGEMENTS);
    tcase_add_test(tests, the_failure_that_is_kept_is_the_first_in_the_program);
    tcase_add_test(tests, a_refused_task_poisons_its_outputs_and_is_released);
    tcase_add_test(tests, a_program_may_check_once_at_the_end);
    tcase_add_test(tests, futures_can_be_polled_awaited_as_a_set_and_cancelled);
    tcase_add_test(tests, a_full_window_blocks_the_submitter);
    tcase_add_loop_test(tests, tasks_nest_on_one_worker_with_a_window_of_one, 0, ARRANGEMENTS);
    tcase_add_test(tests, what_could_hang_or_race_inside_a_task_is_an_error);
    tcase_add_test(tests, a_nested_task_may_wait_for_an_older_sibling);
    tcase_add_test(tests, a_release_holds_up_no_task_and_may_not_wait);
    tcase_add_test(tests, threads_and_handles_work_side_by_side);
}
