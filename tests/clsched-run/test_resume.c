/* --resume, and what else keeps a long run safe. */
#include "command.h"

#include "base/text.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOB(more)                                                                                            \
    "- {id: dark, op: read, path: dark.npy}\n"                                                               \
    "- foreach: in\n  tasks:\n"                                                                              \
    "  - {id: raw, op: read, path: '${path}'}\n"                                                             \
    "  - {id: less, op: map, in: [raw, dark], expr: 'raw - dark ${x}'}\n"                                    \
    "  - {op: kernel, source: k.cl, name: twice, args: [inout: less]}\n"                                     \
    "  - {op: write, in: less, path: 'out/${name}.npy'}\n"                                                   \
    "  - {id: levels, op: stats, in: less}\n"                                                                \
    "  - {op: csv, in: levels, path: t.csv}\n" more

static const char TABLE[] = "item,min,max,mean,std,sum\na,2,2,2,0,384\nb,4,4,4,0,768\nc,6,6,6,0,1152\n";

static void write_job(void)
{
    write_stack("dark.npy", 1);
    write_stack("in/a.npy", 2);
    write_stack("in/b.npy", 3);
    write_stack("in/c.npy", 4);
    write_text(
        "k.cl",
        "#include \"factor.h\"\nkernel void twice(global float *x) { x[get_global_id(0)] *= FACTOR; }");
    write_text("factor.h", "#define FACTOR 2\n");
    write_graph(JOB(""));
}

static void set_time(const char *path, long seconds)
{
    ck_assert(utimensat(AT_FDCWD, path, (struct timespec[]){{seconds}, {seconds}}, 0) == 0);
}

#define expect_resume(part, ...) expect(0, part, "g.yaml", "--resume", __VA_ARGS__)

START_TEST(only_what_has_changed_is_redone)
{
    expect_resume("3 items done in", NULL);
    expect(2, "--resume to finish an earlier run", "g.yaml");
    write_text("k.cl", read_file("k.cl", NULL));
    ck_assert(link("in/a.npy", "elsewhere") == 0 && chmod("in/b.npy", 0400) == 0);
    expect_resume("0 items done, 3 done before", "--workers", "1");
    assert_file("t.csv", TABLE);

    set_time("in/b.npy", 1000);
    expect_resume("no errors", "--dry-run");
    ck_assert(strstr(standard_output, "in/b.npy:") && !strstr(standard_output, "in/a.npy:"));
    expect_resume("1 item done, 2 done before", NULL);
    ck_assert(unlink("out/a.npy") == 0 && truncate("out/c.npy", 10) == 0);
    expect_resume("2 items done, 1 done before", NULL);
    assert_contains(standard_error,
                    "out/c.npy has changed since it was written; it is kept as out/c.npy.changed-1");
    ck_assert_str_eq(folder_contents("out"), "a.npy b.npy c.npy c.npy.changed-1 ");
    assert_file("t.csv", TABLE);
    write_stack("in/d.npy", 5);
    expect_resume("1 item done, 3 done before", NULL);

    set_time("dark.npy", 1000);
    expect_resume("4 items done in", NULL);
    write_text("factor.h", "#define FACTOR 3\n");
    expect_resume("4 items done in", NULL);
    expect_resume("4 items done in", "x=+1");
    /* The journal has these items as done, but their outputs have been replaced since. */
    expect_resume("4 items done in", NULL);
    assert_contains(read_file("t.csv", NULL), "\na,3,3,");
    ck_assert_str_eq(folder_contents("out/.clsched"), "journal lock ");
}

START_TEST(code_is_found_where_the_compiler_and_the_shell_find_it)
{
    write_text("real/k.cl", read_file("k.cl", NULL));
    write_text("real/factor.h", "#include \"inc/a.h\"\n");
    write_text("real/inc/a.h", "#include \"inc/b.h\"\n");
    write_text("real/inc/b.h", "#define FACTOR 2\n");
    write_text("bin/tool", "#!/bin/sh\n");
    write_text("gains", "");
    ck_assert(unlink("k.cl") == 0 && symlink("real/k.cl", "k.cl") == 0 && chmod("bin/tool", 0755) == 0);
    setenv("PATH", keep_until_the_end(text_format("%s:bin", getenv("PATH"))), true);
    write_graph(JOB("  - {op: exec, in: levels, argv: [tool, '--gains=${x}gains']}\n"));
    expect_resume("3 items done in", NULL);
    write_text("real/inc/b.h", "#define FACTOR 3\n");
    expect_resume("3 items done in", NULL);
    write_text("bin/tool", "#!/bin/sh\ntrue\n");
    expect_resume("3 items done in", NULL);
    set_time("gains", 1000);
    expect_resume("3 items done in", NULL);
    expect_resume("3 done before", NULL);
}

START_TEST(a_run_afresh_that_is_cut_short_is_not_finished_with_old_results)
{
    write_graph("- foreach: in\n  tasks:\n"
                "  - {id: a, op: exec, argv: [sh, -c, 'cat $$0.txt', '${name}']}\n"
                "  - {op: write, in: a, path: 'out/${name}.txt'}\n");
    for (const char *const *name = WORDS("a.txt", "b.txt", "c.txt"); *name; name++)
        write_text(*name, "old");
    expect(0, "3 items done", "g.yaml");
    unlink("b.txt");
    expect(1, "2 items done, 1 failed", "g.yaml", "--overwrite");
    write_text("b.txt", "new");
    expect_resume("1 item done, 2 done before", NULL);
    assert_file("out/b.txt", "new");
}

START_TEST(a_file_that_no_run_wrote_is_never_replaced)
{
    write_text("out/b.npy", "mine");
    expect(2, "the journal has no record of writing it", "g.yaml", "--resume");
    expect(0, "3 items done", "g.yaml", "--resume", "--overwrite");
    write_text("mine", "mine");
    ck_assert(rename("mine", "out/b.npy") == 0);
    expect(2, "out/b.npy already exists", "g.yaml", "--resume");
    assert_file("out/b.npy", "mine");
}

START_TEST(a_journal_that_is_cut_or_damaged_anywhere_loses_only_work)
{
    expect(0, "3 items done", "g.yaml");
    size_t size;
    char *journal = read_file("out/.clsched/journal", &size), *last = strrchr(journal, '\n');
    while (last[3] != 'i')
        last = memrchr(journal, '\n', (size_t)(last - journal));
    last[30] ^= 1;
    write_file("out/.clsched/journal", journal, size);
    expect_resume("1 item done, 2 done before", NULL);
    assert_file("t.csv", TABLE);
    /* As after a kill between the renames and the items' records. */
    journal = read_file("out/.clsched/journal", &size);
    for (char *line = journal; (line = strstr(line, "\n1 i ")); line++)
        line[3] = 'x';
    write_file("out/.clsched/journal", journal, size - 5);
    unlink("t.csv");
    expect_resume("3 items done in", NULL);
    expect_resume("3 done before", NULL);
}

START_TEST(a_failed_item_gets_its_row_in_its_place)
{
    write_text("in/b.npy", "junk");
    expect(1, "To do the rest: ", "g.yaml", "x=+ 0*1 ", "--overwrite");
    assert_contains(standard_error, "clsched-run --resume g.yaml 'x=+ 0*1 '\n");
    write_stack("in/b.npy", 3);
    expect_resume("1 item done, 2 done before", "x=+ 0*1 ");
    assert_file("t.csv", TABLE);
}

/* Its program holds item b, and a worker, until the file `go` is there. */
static pid_t start_held(const char *option)
{
    setenv("CLSCHED_WORKERS", "3", true);
    write_graph(JOB("  - {op: exec, in: levels, argv: [sh, -c, 'test $$0 != b || { touch held; until test -e "
                    "go; do sleep "
                    "0.01; done; }', '${name}']}\n"));
    pid_t child = command_start(WORDS("g.yaml", option), -1);
    while (!file_exists("held") || !file_exists("out/a.npy"))
        usleep(1000);
    return child;
}

static void wait_for_a_record(const char *pattern, const char *part)
{
    for (bool found = false; !found; usleep(5000)) {
        glob_t files;
        found = glob(pattern, 0, NULL, &files) == 0 && strstr(read_file(files.gl_pathv[0], NULL), part);
        globfree(&files);
    }
}

static void kill_hard(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

START_TEST(a_second_run_is_refused_only_on_the_same_outputs)
{
    pid_t first = start_held(NULL);
    expect(2, "another run is writing the same outputs in out/", "g.yaml", "--overwrite");
    expect(2, "another run is writing the same", "convert", "input=dark.npy", "output=./out/../out/c.npy",
           "--overwrite");
    expect(0, "1 item done", "convert", "input=dark.npy", "output=out/other.npy");
    write_text("go", "");
    ck_assert_int_eq(command_wait(first), 0);
    assert_file("t.csv", TABLE);
}

START_TEST(a_run_that_was_killed_or_stopped_is_finished)
{
    write_text("t.csv", "old");
    pid_t child = start_held("--overwrite");
    wait_for_a_record("out/.clsched/run-*", "\n1 i ");
    glob_t runs;
    glob("out/.clsched/run-*", 0, NULL, &runs);
    write_text(
        keep_until_the_end(text_format("out/.clsched-%s-0.tmp/0/0", strrchr(runs.gl_pathv[0], '-') + 1)),
        "left");
    globfree(&runs);
    if (_i) {
        kill_hard(child);
    } else {
        kill(child, SIGTERM);
        ck_assert_int_eq(command_wait(child), 128 + SIGTERM);
        assert_contains(standard_error, " --resume g.yaml\n");
    }
    assert_file("t.csv", "old");
    write_text("go", "");
    expect_resume(" done before", NULL);
    assert_file("t.csv", TABLE);
    ck_assert(!_i || strcmp(folder_contents("out"), "a.npy b.npy c.npy ") == 0);
}

START_TEST(a_repeat_resumes_unless_it_carries_state)
{
    write_graph("- {id: a, op: read, path: dark.npy}\n- repeat: ${x}\n  tasks:\n"
                "  - {id: b, op: fill, shape: 1, value: '${step}'}\n  - {op: csv, in: b, path: t.csv}\n");
    expect(0, "3 items done", "g.yaml", "x=3");
    expect_resume("2 items done, 3 done before", "x=5");
    assert_file("t.csv", "item,b_0\n0,0\n1,1\n2,2\n3,3\n4,4\n");
    write_graph(
        "- {id: a, op: fill, shape: 1, value: 1}\n- repeat: 3\n  tasks:\n"
        "  - {op: kernel, source: k.cl, name: twice, args: [inout: a]}\n  - {op: csv, in: a, path: t.csv}\n");
    for (int run = 0; run < 2; run++) {
        expect_resume("the loop on line 5 carries state from pass to pass, so it starts again", NULL);
        assert_file("t.csv", "item,a_0\n0,2\n1,4\n2,8\n");
    }
}

START_TEST(a_huge_zarr_goes_on_from_its_tiles_and_the_old_one_stays_meanwhile)
{
    setenv("CLSCHED_DEVICES", "cpu", true);
    /* Late planes take long, until `quick` is in the file: its size and time stay the same. */
    write_text("slow.cl",
               "kernel void slow(global ushort *out, global const uchar *quick, long8 n, long8 at) {"
               "    long z = get_global_id(2), i = (z * n.s1 + get_global_id(1)) * n.s0 + get_global_id(0);"
               "    volatile int spin = 0;"
               "    while (!quick[0] && at.s2 + z >= 32 && spin < 50 * (at.s2 + z)) spin++;"
               "    out[i] = at.s2 + z + get_global_id(0); }");
    write_graph("- {id: like, op: fill, shape: [4000, 64, 64], dtype: uint16}\n"
                "- {id: quick, op: read, path: quick.raw, shape: 1, dtype: uint8}\n"
                "- {id: a, op: kernel, source: slow.cl, name: slow, halo: 0,\n"
                "   args: [out: {like: like}, in: quick, shape: like, origin: like]}\n"
                "- {op: write, in: a, path: '${x}'}\n");
    write_file("quick.raw", "\0", 1);
    set_time("quick.raw", 1000);
    expect(0, "", "convert", "input=dark.npy", "output=out/a.zarr");
    pid_t child = command_start(WORDS("g.yaml", "x=out/a.zarr", "--device-memory", "2M", "--overwrite"), -1);
    wait_for_a_record("out/.clsched-partial-*/tiles", "\n1\n2\n3\n");
    kill_hard(child);
    glob_t chunk;
    ck_assert(glob("out/.clsched-partial-*/image/0/0/0/0", 0, NULL, &chunk) == 0 &&
              unlink(*chunk.gl_pathv) == 0);
    globfree(&chunk);
    expect(0, "", "convert", "input=out/a.zarr", "output=old.npy");
    assert_contains(read_file("old.npy", NULL) + 10, "(4, 6, 8)");

    write_file("quick.raw", "\1", 1);
    set_time("quick.raw", 1000);
    expect_resume("1 item done", "x=out/a.zarr", "--device-memory", "64M", "--summary", "s.json");
    int resumed_tasks = device_tasks();
    ck_assert_str_eq(folder_contents("out"), "a.zarr ");
    expect(0, "", "g.yaml", "x=fresh.zarr", "--device-memory", "2M", "--summary", "s.json");
    ck_assert(resumed_tasks > device_tasks() / 4 && resumed_tasks <= device_tasks() - 3);
    expect(0, "", "convert", "input=out/a.zarr", "output=found.npy");
    expect(0, "", "convert", "input=fresh.zarr", "output=expected.npy");
    size_t size;
    const char *expected = read_file("expected.npy", &size);
    ck_assert_int_eq(memcmp(read_file("found.npy", NULL), expected, size), 0);
    expect_resume("1 done before", "x=out/a.zarr");
}

START_TEST(outputs_that_cannot_fit_are_refused_and_a_bad_psf_stops_the_run)
{
    write_graph("- repeat: 1000\n  tasks:\n  - {id: a, op: fill, shape: [100000, 100000, 1000]}\n"
                "  - {op: write, in: a, path: 'out/${step}.npy'}\n");
    expect(2, "the outputs need at least 35.53 PiB on the disk of ./, which has", "g.yaml");
    ck_assert(!file_exists("out"));
    write_stack("psf.npy", 0);
    for (int i = 0; i < 200; i++)
        write_stack(keep_until_the_end(text_format("in/%d.npy", i)), 1);
    expect(1, "that would hit every item, so the run stops", "deconvolve", "input=in", "psf=psf.npy");
    assert_contains(standard_error, "0 items done, 1 failed, 202 skipped");
}

/* Its bytes, which every later release must understand. */
START_TEST(a_journal_of_version_1_opens)
{
    write_graph("- repeat: 2\n  tasks:\n  - {id: b, op: fill, shape: 1, value: '${step}'}\n"
                "  - {op: csv, in: b, path: t.csv}\n");
    write_text(
        ".clsched/journal",
        "\n1 i 4920139e44138d1b 0 0 0 %00%00%00%00%0f%00%00%00item,b_0%0a%000,0%0a%00 8694c7b540aec71f"
        "\n1 i 658ce266b31346e9 0 0 0 %00%00%00%00%0f%00%00%00item,b_0%0a%001,1%0a%00 a67c253289f8f6a6");
    expect_resume("0 items done, 2 done before", NULL);
    assert_file("t.csv", "item,b_0\n0,0\n1,1\n");
}

START_TEST(the_journal_does_not_grow_with_every_run)
{
    write_graph("- {id: a, op: fill, shape: 1}\n- repeat: 50\n  tasks:\n  - {op: write, in: a, path: "
                "'out/${step}.npy'}\n");
    size_t first, last;
    expect(0, "", "g.yaml");
    read_file("out/.clsched/journal", &first);
    for (int run = 0; run < 12; run++)
        expect(0, "", "g.yaml", "--overwrite");
    read_file("out/.clsched/journal", &last);
    ck_assert_uint_lt(last, 7 * first);
    expect_resume("50 done before", NULL);
}

void test_suite(TCase *tests)
{
    tcase_add_checked_fixture(tests, write_job, NULL);
    tcase_add_test(tests, only_what_has_changed_is_redone);
    tcase_add_test(tests, code_is_found_where_the_compiler_and_the_shell_find_it);
    tcase_add_test(tests, a_run_afresh_that_is_cut_short_is_not_finished_with_old_results);
    tcase_add_test(tests, a_file_that_no_run_wrote_is_never_replaced);
    tcase_add_test(tests, a_journal_that_is_cut_or_damaged_anywhere_loses_only_work);
    tcase_add_test(tests, a_failed_item_gets_its_row_in_its_place);
    tcase_add_test(tests, a_second_run_is_refused_only_on_the_same_outputs);
    tcase_add_loop_test(tests, a_run_that_was_killed_or_stopped_is_finished, 0, 2);
    tcase_add_test(tests, a_repeat_resumes_unless_it_carries_state);
    tcase_add_test(tests, a_huge_zarr_goes_on_from_its_tiles_and_the_old_one_stays_meanwhile);
    tcase_add_test(tests, outputs_that_cannot_fit_are_refused_and_a_bad_psf_stops_the_run);
    tcase_add_test(tests, a_journal_of_version_1_opens);
    tcase_add_test(tests, the_journal_does_not_grow_with_every_run);
}
