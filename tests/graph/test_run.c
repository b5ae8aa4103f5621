/* Running a graph: order, failure and bounds, seen through the op `probe`. */
#include "harness.h"
#include "probe.h"

#include "base/random.h"
#include "base/table.h"

#include <semaphore.h>
#include <stdio.h>
#include <string.h>

#define HEAD "clsched: 1\ntasks:\n"

static const char JOB[] = HEAD "  - {id: psf, op: probe, tag: psf}\n"
                               "  - repeat: 4\n"
                               "    tasks:\n"
                               "      - {id: a, op: probe, tag: 'a${step}'}\n"
                               "      - {op: probe, in: [a, psf], tag: 'b${step}', path: rows}\n";

static clsched *handle;
static clsched_graph_totals totals;
static enum hook broken_hook;
static const char *broken_tag;
static sem_t latch;

static void open_handle(void)
{
    handle = clsched_open(CLSCHED_OPTIONS(.workers = 3, .devices = "0"));
    sem_init(&latch, 0, 0);
}

static void close_handle(void)
{
    clsched_close(handle);
}

static int run(const char *text, const clsched_graph_options *options, bool (*fails)(enum hook, const char *))
{
    memset(&probe, 0, sizeof probe);
    probe.fails = fails;
    clsched_graph *graph = load_text(text, options);
    assert_accepted(graph);
    int status = clsched_graph_run(graph, handle);
    totals = clsched_graph_get_totals(graph);
    ck_assert_int_eq(probe.live, 0);
    return status;
}

static void assert_totals(uint64_t done, uint64_t failed, uint64_t skipped)
{
    ck_assert_uint_eq(totals.done, done);
    ck_assert_uint_eq(totals.failed, failed);
    ck_assert_uint_eq(totals.skipped, skipped);
}

static bool fails_as_set(enum hook hook, const char *tag)
{
    return hook == broken_hook && strcmp(tag, broken_tag) == 0;
}

START_TEST(a_failed_item_leaves_the_others)
{
    broken_hook = _i, broken_tag = "a1";
    ck_assert_int_eq(run(JOB, NULL, fails_as_set), CLSCHED_FAILED);
    assert_totals(3, 1, 0);
    ck_assert_str_eq(probe.tags, "a0 b0 a2 b2 a3 b3 psf ");
    ck_assert_str_eq(probe.outputs, "rows:3 ");
    ck_assert_int_eq(message_count, 1);
    ck_assert_str_eq(messages, "step 1: probe 'a': a1 broke\n");
}

START_TEST(a_failure_outside_loops_stops_the_run_with_one_message)
{
    broken_hook = _i, broken_tag = "psf";
    ck_assert_int_eq(run(JOB, NULL, fails_as_set), CLSCHED_FAILED);
    assert_totals(0, 0, 4);
    ck_assert_int_eq(message_count, 1);
    ck_assert_str_eq(probe.tags, "");
}

START_TEST(fail_fast_keeps_just_the_items_before_the_failure)
{
    broken_hook = _i, broken_tag = "a2";
    ck_assert_int_eq(run(JOB, CLSCHED_GRAPH_OPTIONS(.fail_fast = true), fails_as_set), CLSCHED_FAILED);
    assert_totals(2, 1, 1);
    ck_assert_str_eq(probe.tags, "a0 b0 a1 b1 ");
    ck_assert_str_eq(probe.outputs, "");
}

START_TEST(fail_fast_ends_an_endless_run_and_counts_what_was_kept)
{
    broken_hook = HOOK_TASK, broken_tag = "2";
    run(HEAD "  - {repeat: 1e12, tasks: [{op: probe, tag: '${step}'}]}",
        CLSCHED_GRAPH_OPTIONS(.fail_fast = true), fails_as_set);
    uint64_t kept = 0;
    for (const char *next = probe.tags; *next; next++)
        kept += *next == ' ';
    ck_assert_mem_eq(probe.tags, "0 1 ", 4);
    assert_totals(kept, 1, 1000000000000 - kept - 1);
}

START_TEST(nothing_of_an_item_is_submitted_unless_all_of_it_suits)
{
    broken_hook = HOOK_DESCRIBE, broken_tag = "b";
    run(HEAD "  - {op: probe, tag: a}\n  - {op: probe, tag: b}", NULL, fails_as_set);
    assert_totals(0, 1, 0);
    ck_assert_int_eq(probe.submitted, 0);
}

static bool first_waits_and_last_fails(enum hook hook, const char *tag)
{
    if (hook == HOOK_TASK && strcmp(tag, "a0") == 0)
        sem_wait(&latch);
    return hook == HOOK_TASK && strcmp(tag, "a3") == 0;
}

static void open_latch(const clsched_message *message, void *user)
{
    record_message(message, user);
    sem_post(&latch);
}

START_TEST(a_failure_is_reported_while_an_earlier_item_still_runs)
{
    run(JOB, CLSCHED_GRAPH_OPTIONS(.message = open_latch), first_waits_and_last_fails);
    assert_totals(3, 1, 0);
    ck_assert_str_eq(probe.tags, "a0 b0 a1 b1 a2 b2 psf ");
}

static int stop_after_some(const clsched_graph_totals *now, void *user)
{
    (void)user;
    return now->done > 0;
}

START_TEST(progress_can_stop_an_endless_run)
{
    ck_assert_int_eq(run(HEAD "  - {repeat: 1e12, tasks: [{op: probe, tag: a, path: rows}]}",
                         CLSCHED_GRAPH_OPTIONS(.progress = stop_after_some), NULL),
                     CLSCHED_CANCELLED);
    ck_assert_uint_gt(totals.done, 0);
    assert_totals(totals.done, 0, 1000000000000 - totals.done);
    ck_assert_int_eq(message_count, 0);
    ck_assert_str_eq(probe.outputs, "");
}

START_TEST(what_is_in_flight_stays_bounded_in_nested_loops)
{
    ck_assert_int_eq(
        run(HEAD "  - {repeat: 2, tasks: [{repeat: 2000, tasks: [{op: probe, tag: a}]}]}", NULL, NULL), 0);
    assert_totals(2, 0, 0);
    ck_assert_int_eq(probe.submitted, 4000);
    /* The window, and one batch, since these items are tiny. */
    ck_assert_int_le(probe.most_live, 4 * 1 + 2 * 3 + 4 + 128);
}

START_TEST(each_item_can_gather_into_a_file_of_its_own)
{
    write_text("in/x.tif", "");
    write_text("in/y.tif", "");
    run(HEAD "  - {foreach: in, tasks: [{repeat: 3, tasks: [{op: probe, tag: '${name}${step}', path: "
             "'${name}'}]}]}",
        NULL, NULL);
    ck_assert_str_eq(probe.tags, "x0 x1 x2 y0 y1 y2 ");
    ck_assert_str_eq(probe.outputs, "x:3 y:3 ");
}

/* A random program, as a list of steps in which a loop is followed by its body. */
static struct model {
    struct model_step {
        int repeats, end; /* a loop's body is the steps up to `end`; a task has an `end` of 0 */
        int input;        /* a step, or -1 */
        uint64_t result;
    } steps[128];
    int count;
    uint64_t seed, digest;
    bool fail_fast, stopped;
} model;

static bool fails_at_random(enum hook hook, const char *tag)
{
    uint64_t random = hash_bytes(tag, strlen(tag)) + model.seed;
    /* How much gets done after a task that stops the run depends on timing. */
    if (hook == HOOK_TASK && (model.fail_fast || strchr(tag, '-')))
        return false;
    return hook != HOOK_SETTLE && random_below(&random, 60) == (int)hook;
}

static char *generate(char *text, uint64_t *random, int depth, int visible)
{
    text = stpcpy(text, "[");
    for (int left = 1 + random_below(random, 3); left > 0; left--) {
        int index = model.count++;
        struct model_step *step = &model.steps[index];
        if (depth < 3 && random_below(random, 5) < 2) {
            step->repeats = random_below(random, 5);
            text += sprintf(text, "{repeat: %d, tasks: ", step->repeats);
            text = stpcpy(generate(text, random, depth + 1, visible), "}, ");
            step->end = model.count;
            continue;
        }
        step->input = random_below(random, 4) ? visible : -1;
        text += sprintf(text, "{id: t%d, op: probe, tag: '%d.%s'", index, index, depth ? "${step}" : "-1");
        text += step->input < 0 ? sprintf(text, "}, ") : sprintf(text, ", in: t%d}, ", step->input);
        visible = random_below(random, 3) ? index : visible;
    }
    return stpcpy(text, "]");
}

/* Runs one pass serially, and returns whether all of it succeeded. */
static bool run_model(int begin, int end, int pass, int depth)
{
    bool whole = true;
    for (int i = begin; i < end && !model.stopped; i = MAX(i + 1, model.steps[i].end)) {
        struct model_step *step = &model.steps[i];
        for (int k = 0; k < step->repeats && !model.stopped; k++)
            whole &= run_model(i + 1, step->end, k, depth + 1);
        if (step->end)
            continue;
        char tag[32];
        sprintf(tag, "%d.%d", i, pass);
        step->result = probe_result(tag, step->input < 0 ? 0 : model.steps[step->input].result);
        for (enum hook hook = HOOK_OPEN; hook < HOOK_SETTLE; hook++)
            if (fails_at_random(hook, tag)) {
                model.stopped = model.fail_fast;
                return false;
            }
    }
    for (int i = begin; i < end && !model.stopped && (whole || !depth); i = MAX(i + 1, model.steps[i].end))
        if (!model.steps[i].end)
            model.digest = probe_digest(model.digest, model.steps[i].result);
    return whole;
}

START_TEST(random_programs_commit_what_a_serial_run_would)
{
    static char text[16 * KIB];
    for (uint64_t seed = 0; seed < 600; seed++) {
        uint64_t random = seed;
        model = (struct model){.seed = seed, .fail_fast = seed % 3 == 0};
        generate(stpcpy(text, "clsched: 1\ntasks: "), &random, 0, -1);
        bool whole = run_model(0, model.count, -1, 0);
        int status = run(text, CLSCHED_GRAPH_OPTIONS(.fail_fast = model.fail_fast), fails_at_random);
        ck_assert_msg(probe.digest == model.digest && whole == !status, "seed %d: %.900s\n%.900s\n%.900s",
                      (int)seed, text, probe.tags, messages);
    }
}

void test_suite(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_handle, close_handle);
    tcase_add_loop_test(tests, a_failed_item_leaves_the_others, HOOK_OPEN, HOOK_SETTLE + 1);
    tcase_add_loop_test(tests, a_failure_outside_loops_stops_the_run_with_one_message, HOOK_OPEN,
                        HOOK_TASK + 1);
    tcase_add_loop_test(tests, fail_fast_keeps_just_the_items_before_the_failure, HOOK_OPEN, HOOK_SUBMIT + 1);
    tcase_add_test(tests, fail_fast_ends_an_endless_run_and_counts_what_was_kept);
    tcase_add_test(tests, nothing_of_an_item_is_submitted_unless_all_of_it_suits);
    tcase_add_test(tests, a_failure_is_reported_while_an_earlier_item_still_runs);
    tcase_add_test(tests, progress_can_stop_an_endless_run);
    tcase_add_test(tests, what_is_in_flight_stays_bounded_in_nested_loops);
    tcase_add_test(tests, each_item_can_gather_into_a_file_of_its_own);
    tcase_add_test(tests, random_programs_commit_what_a_serial_run_would);
}
