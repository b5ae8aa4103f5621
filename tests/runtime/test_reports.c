/* The trace, and the sentence that names the bottleneck. */
#include "runtime/fixture.h"
#include "runtime/timeline.h"
#include "runtime/usage.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *text_of(const json_t *event, const char *key)
{
    return json_string_value(json_object_get(event, key));
}

static double number_of(const json_t *event, const char *key)
{
    return json_number_value(json_object_get(event, key));
}

static const json_t *find_event(const json_t *events, const char *phase, const char *name, int skip)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (strcmp(text_of(event, "ph"), phase) == 0 && strcmp(text_of(event, "name"), name) == 0 && !skip--)
            return event;
    }
    ck_abort_msg("the trace has too few events called %s", name);
    return NULL;
}

static const char *row_of(const json_t *events, const json_t *span)
{
    for (int i = 0;; i++) {
        const json_t *row = find_event(events, "M", "thread_name", i);
        if (number_of(row, "pid") == number_of(span, "pid") &&
            number_of(row, "tid") == number_of(span, "tid"))
            return text_of(json_object_get(row, "args"), "name");
    }
}

START_TEST(the_trace_has_a_row_for_each_queue_and_worker_in_causal_order)
{
    const char *odd_name = "a \"quoted\" \\ name\n";
    clsched *s =
        open_arranged(ONE_DEVICE, (clsched_options){.trace = "below/trace.json", .device_memory = 64 * MIB});
    clsched_buffer *x = clsched_buffer_new(s, 16 * MIB, NULL);
    for (int round = 0; round < 3; round++) {
        clsched_submit(s, CLSCHED_TASK(.host = task_fill, .name = odd_name,
                                       CLSCHED_ARGS(CLSCHED_INOUT(x), CLSCHED_UINT(1))));
        submit_add(s, x, 1);
        assert_waits(s);
    }
    ck_assert(!file_exists("below/trace.json"));
    ck_assert_int_eq(clsched_trace_finish(s), 0);
    clsched_close(s);

    json_t *trace = json_load_file("below/trace.json", 0, NULL),
           *events = json_object_get(trace, "traceEvents");
    const json_t *kernel = find_event(events, "X", "kernel 'add'", 1),
                 *host = find_event(events, "X", odd_name, 1);
    ck_assert_str_eq(row_of(events, kernel), "compute");
    ck_assert_str_eq(row_of(events, host), "worker");
    ck_assert_str_eq(row_of(events, find_event(events, "X", "upload", 0)), "upload");
    ck_assert_str_eq(row_of(events, find_event(events, "X", "readback", 0)), "readback");
    ck_assert_double_gt(number_of(kernel, "dur"), 0);
    ck_assert_double_gt(number_of(kernel, "ts"), number_of(host, "ts") + number_of(host, "dur"));
    ck_assert_double_eq(number_of(json_object_get(find_event(events, "C", "memory", 0), "args"), "bytes"),
                        16 * MIB);
    json_decref(trace);
}

START_TEST(a_trace_that_cannot_be_written_is_an_error)
{
    clsched *s = clsched_open(CLSCHED_OPTIONS(.trace = "/dev/full"));
    ck_assert_int_eq(clsched_trace_finish(s), CLSCHED_DISK_FULL);
    assert_contains(clsched_error(s), "cannot write the trace /dev/full: No space left");
    clsched_close(s);
}

/* Runs of 100 seconds with 4 workers and a GPU. */
START_TEST(the_sentence_names_the_bottleneck_and_what_would_help)
{
    static const struct {
        enum place place;
        double host, device, copying, setup, short_of_device;
        const char *sentence;
    } CASES[] = {
        {ON_WORKER, 395, 39,
         .sentence = "analyse kept all 4 workers busy while the GPU was 61% idle: try --workers 10"},
        {ON_WORKER, 100, 97, .sentence = "advance kept the GPU busy 97% of the time"},
        {IN_LANE, 95, 20, .sentence = "analyse ran one task at a time for 95% of the run"},
        {ON_WORKER, 10, 20, .copying = 90, .sentence = "copies to and from the GPU took 90%"},
        {ON_WORKER, 10, 20, .setup = 60, .sentence = "compiling took 60%"},
        {ON_WORKER, 50, 40, .short_of_device = 0.9, .sentence = "try a larger --device-memory"},
        {ON_WORKER, 50, 40, .sentence = "analyse took the most time, but tasks waited for each other"},
    };
    struct usage usage = {.first = 1, .setup.seconds = CASES[_i].setup};
    usage_add(&usage, "read", ON_WORKER, 1, 50);
    usage_add(&usage, "analyse", CASES[_i].place, CASES[_i].host, 101);
    usage_add(&usage, "advance", ON_DEVICE, CASES[_i].device, 100);
    char text[256];
    usage_describe(&(struct diagnosis){&usage, 4, 16, 1, true, .busy = CASES[_i].device,
                                       .copying = CASES[_i].copying,
                                       .short_of_device = CASES[_i].short_of_device},
                   text, sizeof text);
    assert_contains(text, CASES[_i].sentence);
    usage_destroy(&usage);
}

/* A million tasks keep one of two threads busy for 1,000 s, and then nothing runs for as long. */
START_TEST(a_timeline_keeps_its_shape_as_its_periods_are_merged)
{
    struct timeline *timeline = timeline_new(1, 50);
    timeline_set_bytes(timeline, 0, 50, 7);
    for (int i = 0; i < 1000000; i++)
        timeline_add_busy(timeline, 0, 50 + 1e-3 * i, 50 + 1e-3 * (i + 1));
    timeline_set_bytes(timeline, 0, 1050, 3);
    clsched_timeline read;
    timeline_read(timeline, 0, 2, 2050, &read);
    ck_assert_int_gt(read.periods, CLSCHED_MOST_PERIODS / 2);
    for (int i = 0; i < read.periods; i++) {
        double start = i * read.period_seconds, share = (1000 - start) / read.period_seconds;
        ck_assert_double_eq_tol(read.busy[i], MIN(MAX(share, 0), 1) / 2, 1e-6);
        ck_assert_uint_eq(read.bytes[i], start <= 1000 ? 7 : 3);
    }
    free(timeline);
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, a_timeline_keeps_its_shape_as_its_periods_are_merged);
    tcase_add_test(tests, the_trace_has_a_row_for_each_queue_and_worker_in_causal_order);
    tcase_add_test(tests, a_trace_that_cannot_be_written_is_an_error);
    tcase_add_loop_test(tests, the_sentence_names_the_bottleneck_and_what_would_help, 0, 7);
}
