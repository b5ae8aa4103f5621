/* Ranks as threads, each with a graph and a handle of its own, and shards one after the other. */
#include "base/text.h"
#include "base/util.h"
#include "support/support.h"

#include <clsched/graph.h>
#include <clsched/ops.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 4, ITEMS = 24 };

static struct rank {
    clsched_graph *graph;
    clsched *s;
    int status;
    clsched_graph_totals totals;
    uint64_t tasks;
    atomic_int questions;
} ranks[MOST_RANKS];

static char said[1 << 14];
static int stop_after_questions; /* of the last rank, if not 0 */

static void on_message(const clsched_message *message, void *user)
{
    if (user == ranks)
        snprintf(strchr(said, '\0'), sizeof said - strlen(said), "%s: %s\n",
                 message->item ? message->item : "", message->text);
}

static int on_progress(const clsched_graph_totals *totals, void *user)
{
    (void)totals;
    return stop_after_questions && ((struct rank *)user)->questions >= stop_after_questions;
}

static bool ask(const void *request, size_t size, clsched_answer *answer, void *user)
{
    ((struct rank *)user)->questions++;
    clsched_graph_answer(ranks[0].graph, request, size, answer);
    return true;
}

static void *run_rank(void *user)
{
    struct rank *rank = user;
    rank->status = clsched_graph_run(rank->graph, rank->s);
    return NULL;
}

static void prepare_rank(int index, int count, clsched_graph_options options)
{
    struct rank *rank = &ranks[index];
    options.rank = (clsched_share){index, count};
    options.message = on_message;
    options.progress = on_progress;
    options.ask = ask;
    options.user = rank;
    *rank =
        (struct rank){clsched_graph_load("g.yaml", &options),
                      clsched_open(CLSCHED_OPTIONS(.workers = 2, .devices = "cpu", .host_memory = 64 * MIB))};
    rank->status = clsched_graph_prepare(rank->graph, rank->s);
}

static void free_ranks(int count)
{
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        rank->totals = clsched_graph_get_totals(rank->graph);
        rank->tasks = clsched_get_device_stats(rank->s, 0).tasks;
        clsched_graph_free(rank->graph);
        clsched_close(rank->s);
    }
}

/* Returns rank 0's status. */
static int run_team(int count, clsched_graph_options options)
{
    pthread_t threads[MOST_RANKS];
    *said = '\0';
    for (int i = 0; i < count; i++) {
        prepare_rank(i, count, options);
        ck_assert_msg(!ranks[i].status, "%s", clsched_graph_error(ranks[i].graph));
    }
    for (int i = 0; i < count; i++)
        ck_assert(pthread_create(&threads[i], NULL, run_rank, &ranks[i]) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free_ranks(count);
    return ranks[0].status;
}

#define team(count, ...) run_team(count, (clsched_graph_options){.user = NULL, __VA_ARGS__})

static void write_graph(const char *tasks)
{
    write_text("g.yaml", keep_until_the_end(text_format("clsched: 1\ntasks:\n%s", tasks)));
}

/* Each item notes its step in log.txt, and gives it as its row. `more` is for the shell. */
static void write_job(const char *more)
{
    write_graph(keep_until_the_end(
        text_format("- {id: once, op: exec, argv: [sh, -c, 'echo once >>outside.txt']}\n"
                    "- repeat: %d\n  tasks:\n"
                    "  - {id: n, op: exec, argv: [sh, -c, 'echo $$0 >>log.txt; %s echo $$0', '${step}']}\n"
                    "  - {op: write, in: n, path: 'out/${step}.txt'}\n"
                    "  - {op: csv, in: n, path: t.csv}\n",
                    ITEMS, more)));
}

static void assert_table_lacks(int missing)
{
    char table[512] = "item,n\n";
    for (int i = 0; i < ITEMS; i++)
        if (i != missing)
            sprintf(strchr(table, '\0'), "%d,%d\n", i, i);
    ck_assert_str_eq(read_file("t.csv", NULL), table);
}

static void assert_each_ran_once(void)
{
    int runs[ITEMS] = {0};
    for (char *next = read_file("log.txt", NULL); *next; next++)
        runs[strtol(next, &next, 10)]++;
    for (int i = 0; i < ITEMS; i++)
        ck_assert_int_eq(runs[i], 1);
}

START_TEST(each_item_is_done_once_and_the_table_is_in_order)
{
    write_job("");
    ck_assert_int_eq(team(_i), 0);
    assert_each_ran_once();
    assert_table_lacks(-1);
    ck_assert_str_eq(read_file("outside.txt", NULL), "once\n");
    uint64_t sum = 0;
    for (int i = 0; i < _i; i++)
        sum += ranks[i].totals.here;
    ck_assert(ranks[0].totals.done == ITEMS && sum == ITEMS && !ranks[0].totals.skipped);
}

/* The first two items end only when the last has begun. */
START_TEST(a_rank_that_is_held_up_leaves_the_items_to_the_others)
{
    write_job("while [ $$0 -lt 2 ] && ! grep -qx 23 log.txt; do sleep 0.01; done;");
    ck_assert_int_eq(team(3), 0);
    assert_each_ran_once();
    assert_table_lacks(-1);
}

START_TEST(a_failure_on_any_rank_is_told_once_and_resumed_by_other_ranks)
{
    write_job("[ $$0 != 17 -o -e mended ] || exit 3;");
    ck_assert_int_ne(team(4), 0);
    assert_contains(said, "step 17: exec 'n'");
    ck_assert_ptr_eq(strchr(said, '\n'), strrchr(said, '\n'));
    ck_assert(ranks[0].totals.done == ITEMS - 1 && ranks[0].totals.failed == 1);
    assert_table_lacks(17);
    write_text("mended", "");
    ck_assert_int_eq(team(2, .resume = true), 0);
    ck_assert(ranks[0].totals.done == 1 && ranks[0].totals.resumed == ITEMS - 1);
    assert_table_lacks(-1);
}

START_TEST(fail_fast_stops_every_rank_and_leaves_no_table)
{
    write_job("[ $$0 != 0 ] || exit 3; [ $$0 -lt 9 ] || sleep 600;");
    ck_assert_int_ne(team(3, .fail_fast = true), 0);
    ck_assert(ranks[0].totals.failed == 1 && !file_exists("t.csv"));
}

START_TEST(a_row_that_does_not_suit_fails_its_item)
{
    write_graph("- {id: a, op: fill, shape: [2], value: 1}\n- {op: write, in: a, path: in/1.npy}\n- {op: "
                "write, in: a, path: in/3.npy}\n"
                "- {id: b, op: fill, shape: [3], value: 1}\n- {op: write, in: b, path: in/2.npy}\n");
    ck_assert_int_eq(team(2), 0);
    write_graph("- foreach: in\n  tasks:\n  - {id: v, op: read, path: '${path}'}\n  - {op: csv, in: v, path: "
                "t.csv}\n");
    ck_assert_int_ne(team(2), 0);
    assert_contains(said, "in/2.npy: t.csv: this row is of another shape");
    ck_assert(ranks[0].totals.done == 2 && ranks[0].totals.failed == 1);
    ck_assert_str_eq(read_file("t.csv", NULL), "item,v_0,v_1\n1,1,1\n3,1,1\n");
}

START_TEST(a_loop_with_state_feeds_the_dealt_loop_on_every_rank)
{
    write_text("k.cl", "kernel void add(global float *x) { x[0] += 1; }");
    write_graph("- {id: sum, op: fill, shape: [1], value: 0}\n"
                "- repeat: 3\n  tasks:\n  - {op: kernel, source: k.cl, name: add, args: [inout: sum]}\n  - "
                "{op: csv, in: sum, path: sums.csv}\n"
                "- repeat: 4\n  tasks:\n  - {id: v, op: map, in: sum, expr: 'sum * 2'}\n  - {op: csv, in: v, "
                "path: t.csv}\n");
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(team(2, .shard = {1 - i, 2}), 0);
    assert_contains(said, "not divided");
    ck_assert_int_eq(ranks[0].totals.done, 3 + 2);
    ck_assert_str_eq(read_file("sums.csv", NULL), "item,sum_0\n0,1\n1,2\n2,3\n");
    ck_assert_str_eq(read_file("t.csv", NULL), "item,v_0\n0,6\n1,6\n2,6\n3,6\n");
}

START_TEST(the_last_shard_to_end_writes_the_table)
{
    write_job("[ $$0 != 4 -o -e mended ] || exit 3;");
    for (int shard = 3; shard-- > 0;) {
        ck_assert(!file_exists("t.csv"));
        ck_assert_int_eq(team(1, .shard = {shard, 3}) != 0, shard == 1);
        ck_assert_int_eq(ranks[0].totals.items, ITEMS / 3);
    }
    assert_each_ran_once();
    assert_table_lacks(4);
    ck_assert_str_eq(read_file("outside.txt", NULL), "once\n");
    write_text("mended", "");
    ck_assert_int_eq(team(1, .shard = {1, 3}, .resume = true), 0);
    assert_table_lacks(-1);
    ck_assert_int_eq(team(1, .resume = true), 0);
    ck_assert_int_eq(ranks[0].totals.resumed, ITEMS);
}

/* Each file in `in` gives its contents as its row. */
static void write_folder_job(const char *ordered)
{
    write_graph(
        keep_until_the_end(text_format("- foreach: [in/*.txt]\n  tasks:\n"
                                       "  - {id: v, op: exec, ordered: %s, argv: [sh, -c, 'cat $$0 unseen; "
                                       "test -s $$0', '${path}']}\n  - {op: csv, in: v, path: t.csv}\n",
                                       ordered)));
    write_text("unseen", "");
    write_text("in/b.txt", "1");
    write_text("in/c.txt", "2");
}

static int run_shard(int index, bool resumes)
{
    return team(1, .shard = {index, 2}, .resume = resumes, .overwrite = !resumes);
}

START_TEST(a_shard_that_mends_an_input_writes_the_table_anew)
{
    write_folder_job("false");
    write_text("in/c.txt", "");
    ck_assert(run_shard(1, true) != 0 && run_shard(0, true) == 0);
    assert_contains(said, "lack the rows of 1 item");
    write_text("in/c.txt", "2");
    ck_assert_int_eq(run_shard(1, true), 0);
    ck_assert_str_eq(read_file("t.csv", NULL), "item,v\nb.txt,1\nc.txt,2\n");
}

START_TEST(no_table_mixes_a_fresh_start_with_the_last)
{
    write_folder_job("false");
    ck_assert(run_shard(0, false) == 0 && run_shard(1, false) == 0);
    write_text("unseen", "0");
    ck_assert_int_eq(run_shard(1, false), 0);
    ck_assert_str_eq(read_file("t.csv", NULL), "item,v\nb.txt,1\nc.txt,2\n");
    ck_assert_int_eq(run_shard(0, false), 0);
    ck_assert_str_eq(read_file("t.csv", NULL), "item,v\nb.txt,10\nc.txt,20\n");
}

START_TEST(an_item_that_comes_between_shards_is_not_missed_in_silence)
{
    write_folder_job("false");
    ck_assert_int_eq(run_shard(0, true), 0);
    write_text("in/a.txt", "0");
    ck_assert_int_ne(run_shard(1, true), 0);
    assert_contains(said, "has changed since shard 0 began");
    ck_assert_int_eq(run_shard(0, true), 0);
    ck_assert_str_eq(read_file("t.csv", NULL), "item,v\na.txt,0\nb.txt,1\nc.txt,2\n");
    write_text("in/d.txt", "3");
    ck_assert(run_shard(1, true) == 0 && run_shard(0, true) == 0);
    assert_contains(read_file("t.csv", NULL), "d.txt,3");
}

START_TEST(ordered_programs_stay_with_one_rank)
{
    write_folder_job("true");
    ck_assert_int_eq(team(3), 0);
    assert_contains(said, "runs a program in order");
    ck_assert_int_eq(ranks[0].totals.here, 2);
}

START_TEST(a_function_whose_library_is_called_after_the_loop_sees_every_item)
{
    write_text("in/a.txt", "");
    write_text("in/b.txt", "");
    const char *call = keep_until_the_end(text_format(
        "{op: host, library: '%s', function: energy, args: [in: x, out: {shape: [1], dtype: float64}]}",
        build_path("lib/energy.so")));
    write_graph(keep_until_the_end(text_format(
        "- {id: x, op: fill, shape: [1]}\n- {foreach: [in/*.txt], tasks: [%s]}\n- %s\n", call, call)));
    ck_assert_int_eq(team(2), 0);
    assert_contains(said, "carries state");
    ck_assert_int_eq(ranks[0].totals.here, 2);
}

START_TEST(ranks_with_other_items_are_refused)
{
    write_job("");
    prepare_rank(0, 2, (clsched_graph_options){0});
    write_job("true;");
    prepare_rank(1, 2, (clsched_graph_options){0});
    assert_contains(clsched_graph_error(ranks[1].graph), "than rank 0");
    free_ranks(2);
}

/* ---- Tiles ---- */

enum { DEPTH = 320, SIDE = 256 };

static void write_tiled_job(bool in_loop, const char *dtype)
{
    clsched *s = clsched_open(CLSCHED_OPTIONS(.devices = "cpu"));
    uint16_t *ramp = keep_until_the_end(malloc(sizeof *ramp * DEPTH * SIDE * SIDE));
    for (size_t i = 0; i < (size_t)DEPTH * SIDE * SIDE; i++)
        ramp[i] = (uint16_t)(i / SIDE / SIDE + i % 7);
    clsched_write(clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT16, {DEPTH, SIDE, SIDE}), ramp), "in.npy",
                  NULL);
    ck_assert_int_eq(clsched_wait(s), 0);
    clsched_close(s);
    write_graph(keep_until_the_end(text_format(
        in_loop ? "- {foreach: in.npy, tasks: [%s, {op: write, in: b, dtype: %s, path: out.zarr}]}\n"
                : "  [%s, {op: write, in: b, dtype: %s, path: out.zarr}]\n",
        "{id: a, op: read, path: in.npy}, {id: b, op: map, in: a, expr: 'a + 1'}", dtype)));
}

static void assert_tiles_are_right(void)
{
    clsched *s = clsched_open(CLSCHED_OPTIONS(.devices = "cpu"));
    clsched_statistics difference;
    clsched_array *read[] = {clsched_read(s, "out.zarr", NULL), clsched_read(s, "in.npy", NULL)};
    ck_assert_int_eq(clsched_measure(clsched_map(s, CLSCHED_MAP("a - b", {read[0], read[1]})), &difference),
                     0);
    ck_assert(difference.min == 1 && difference.max == 1);
    clsched_close(s);
}

START_TEST(ranks_share_the_tiles_of_a_zarr)
{
    write_tiled_job(_i, "float32");
    ck_assert_msg(team(3) == 0, "%s", said);
    ck_assert_int_eq(ranks[0].totals.done, 1);
    ck_assert_int_ge(!!ranks[0].tasks + !!ranks[1].tasks + !!ranks[2].tasks, 2);
    uint64_t shared = ranks[0].tasks + ranks[1].tasks + ranks[2].tasks;
    assert_tiles_are_right();
    ck_assert_int_eq(team(1, .overwrite = true), 0);
    ck_assert_int_eq(ranks[0].tasks, shared);
}

START_TEST(a_tile_that_fails_on_any_rank_fails_the_item_once)
{
    write_tiled_job(_i, "uint8");
    ck_assert_int_ne(team(3), 0);
    assert_contains(said, "does not fit uint8");
    ck_assert_ptr_eq(strchr(said, '\n'), strrchr(said, '\n'));
    ck_assert(ranks[0].totals.failed == 1 && !file_exists("out.zarr"));
}

START_TEST(tiles_that_were_stopped_are_taken_up_by_other_ranks)
{
    write_tiled_job(_i, "float32");
    stop_after_questions = 6;
    team(3);
    stop_after_questions = 0;
    ck_assert_msg(team(2, .resume = true) == 0, "%s", said);
    assert_tiles_are_right();
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, each_item_is_done_once_and_the_table_is_in_order, 1, MOST_RANKS + 1);
    tcase_add_test(tests, a_rank_that_is_held_up_leaves_the_items_to_the_others);
    tcase_add_test(tests, a_failure_on_any_rank_is_told_once_and_resumed_by_other_ranks);
    tcase_add_test(tests, fail_fast_stops_every_rank_and_leaves_no_table);
    tcase_add_test(tests, a_row_that_does_not_suit_fails_its_item);
    tcase_add_test(tests, a_loop_with_state_feeds_the_dealt_loop_on_every_rank);
    tcase_add_test(tests, the_last_shard_to_end_writes_the_table);
    tcase_add_test(tests, a_shard_that_mends_an_input_writes_the_table_anew);
    tcase_add_test(tests, no_table_mixes_a_fresh_start_with_the_last);
    tcase_add_test(tests, an_item_that_comes_between_shards_is_not_missed_in_silence);
    tcase_add_test(tests, ordered_programs_stay_with_one_rank);
    tcase_add_test(tests, a_function_whose_library_is_called_after_the_loop_sees_every_item);
    tcase_add_test(tests, ranks_with_other_items_are_refused);
    tcase_add_loop_test(tests, ranks_share_the_tiles_of_a_zarr, 0, 2);
    tcase_add_loop_test(tests, a_tile_that_fails_on_any_rank_fails_the_item_once, 0, 2);
    tcase_add_loop_test(tests, tiles_that_were_stopped_are_taken_up_by_other_ranks, 0, 2);
}
