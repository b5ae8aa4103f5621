/* The op `host`: lanes, and what a failure means for state that passes carry. */
#include "command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STATE "{id: state, op: fill, shape: 1, dtype: int32}"
#define HOST "op: host, library: '${plugin}', function: "
#define AN_INT "out: {shape: 1, dtype: int32}"

START_TEST(ordered_stages_of_one_library_are_called_in_serial_order)
{
    write_graph("- repeat: 200\n  tasks:\n"
                "  - {" HOST "count_calls, args: [" AN_INT "]}\n"
                "  - {id: n, " HOST "count_calls, args: [" AN_INT "]}\n"
                "  - {op: csv, in: n, path: t.csv}\n");
    expect(0, "200 items done", "g.yaml", "--workers", "4");
    char expected[2048] = "item,n_0\n";
    for (int step = 0; step < 200; step++)
        sprintf(strchr(expected, '\0'), "%d,%d\n", step, 2 * step + 1);
    assert_file("t.csv", expected);
}

START_TEST(unordered_analyses_of_successive_states_keep_all_workers_busy)
{
    write_text("k.cl", "kernel void next(global int *state) { ++*state; }");
    write_graph("- " STATE "\n- repeat: 40\n  tasks:\n"
                "  - {op: kernel, source: k.cl, name: next, args: [inout: state]}\n"
                "  - {" HOST "meet, ordered: false, args: [in: state]}\n");
    expect(0, "40 items done", "g.yaml", "--workers", "4");
}

START_TEST(a_failed_step_is_reported_once_and_the_rows_before_it_are_kept)
{
    write_graph("- " STATE "\n- repeat: 1e12\n  tasks:\n"
                "  - {" HOST "add_step, args: [inout: state, int: '${step}', int: 3]}\n"
                "  - {id: seen, " HOST "first, ordered: false, args: [in: state, " AN_INT "]}\n"
                "  - {op: csv, in: seen, path: t.csv}\n"
                "- {op: write, in: state, path: last.npy}\n");
    expect(1, "step 3: host 'add_step': it diverged\n'state' is incomplete without step 3", "g.yaml");
    ck_assert_int_eq(occurrences(standard_error, "diverged"), 2); /* and in the closing list */
    assert_contains(standard_error, "3 items done, 1 failed, 999999999996 skipped");
    assert_file("t.csv", "item,seen_0\n0,0\n1,1\n2,3\n");
    ck_assert(!file_exists("last.npy"));
}

START_TEST(a_failed_analysis_costs_only_its_row)
{
    write_graph("- " STATE "\n- repeat: 4\n  tasks:\n"
                "  - {" HOST "add_step, args: [inout: state, int: '${step}', int: -1]}\n"
                "  - {" HOST "add_step, args: [" AN_INT ", int: '${step}', int: 2]}\n"
                "  - {op: csv, in: state, path: t.csv}\n");
    expect(1, "3 items done, 1 failed in", "g.yaml");
    assert_file("t.csv", "item,state_0\n0,0\n1,1\n3,6\n");
}

START_TEST(the_state_of_one_item_is_lost_to_that_item_alone)
{
    write_stack("in/2.npy", 0);
    write_stack("in/900.npy", 0);
    write_graph("- foreach: in\n  tasks:\n  - " STATE "\n"
                "  - {repeat: 100, tasks: [{" HOST
                "add_step, args: [inout: state, int: '${step}', int: '${name}']}]}\n"
                "  - {op: csv, in: state, path: t.csv}\n");
    expect(1, "so the rest of in/2.npy is given up", "g.yaml");
    assert_contains(standard_error, "1 item done, 1 failed in");
    assert_file("t.csv", "item,state_0\n900,4950\n");
}

START_TEST(a_missing_library_or_function_is_refused)
{
    write_graph("- {op: host, library: none.so, function: f, args: []}\n- {" HOST "frist, args: []}\n");
    expect(2, "g.yaml:4:23: cannot load the library: ./none.so", "g.yaml", _i ? "--check" : NULL);
    assert_contains(standard_error, "has no function 'frist'");
    write_graph("- " STATE "\n- {id: b, " HOST "add_step, args: [inout: state]}\n- {op: stats, in: b}\n");
    expect(2, "'b' has no `out`", "g.yaml");
}

START_TEST(a_second_signal_ends_a_function_that_never_returns)
{
    ck_assert_int_eq(mkfifo("started", 0600), 0);
    write_graph("- {" HOST "hang, args: []}\n");
    pid_t child = command_start(WORDS("g.yaml"), -1);
    close(open("started", O_RDONLY));
    kill(child, SIGINT);
    kill(child, SIGTERM);
    int number = command_wait(child) - 128;
    ck_assert(number == SIGINT || number == SIGTERM);
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, ordered_stages_of_one_library_are_called_in_serial_order);
    tcase_add_test(tests, unordered_analyses_of_successive_states_keep_all_workers_busy);
    tcase_add_test(tests, a_failed_step_is_reported_once_and_the_rows_before_it_are_kept);
    tcase_add_test(tests, a_failed_analysis_costs_only_its_row);
    tcase_add_test(tests, the_state_of_one_item_is_lost_to_that_item_alone);
    tcase_add_loop_test(tests, a_missing_library_or_function_is_refused, 0, 2);
    tcase_add_test(tests, a_second_signal_ends_a_function_that_never_returns);
}
