/* Past each stated limit comes a quick refusal, under a cap on memory and time. */
#include "command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <tiffio.h>

#define FILL "- {id: a, op: fill, shape: [1]}\n"
#define HUGE_FILL "- {id: a, op: fill, shape: [1e6, 1e6, 1e6], value: 1}\n"
#define WRITE "{op: write, in: a, path: '${step}.npy'}"
#define READ "- {id: a, op: read, path: '${x}'}\n- {op: stats, in: a}\n"

/* The command inherits the caps, and dies of them. Sanitizers map terabytes, so there only time is capped. */
static void set_caps(void)
{
    enum { SECONDS = 20 };
    ck_assert_int_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){SECONDS, SECONDS}), 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    ck_assert_int_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){2 * GIB, 2 * GIB}), 0);
#endif
    /* Each thread's stack counts as data. */
    setenv("POCL_MAX_PTHREAD_COUNT", "2", 1);
    setenv("CLSCHED_WORKERS", "2", 1);
    setenv("CLSCHED_DEVICES", "cpu", 1);
}

/* Each graph is its pieces in turn, each of them so many times. */
static const struct {
    int status;
    const char *message;
    struct {
        const char *text;
        int times;
    } pieces[5];
} GRAPHS[] = {
    {2, "more tasks than the limit of 10000", {{"- {op: fill}\n", 10001}}},
    {2, "deeper than the limit of 64", {{"- ", 100000}}},
    {2, "more passes to check than the limit", {{FILL "- {repeat: 1e12, tasks: [" WRITE "]}", 1}}},
    {2,
     "more passes to check than the limit",
     {{FILL "- {repeat: 1e4, tasks: [" WRITE ", {repeat: 1e4, tasks: [{op: read, path: 'in/${step}.npy'}]}]}",
       1}}},
    {2,
     "more passes to check than the limit",
     {{FILL "- ", 1}, {"{repeat: 2, tasks: [", 29}, {"{op: stats, in: a}", 1}, {"]}", 29}}},
    {2,
     "more passes to check than the limit",
     {{FILL "- ", 1}, {"{foreach: [g.yaml, ./g.yaml], tasks: [", 29}, {"{op: stats, in: a}", 1}, {"]}", 29}}},
    {2,
     "more tasks to check than the limit",
     {{FILL "- {repeat: 1e6, tasks: [", 1}, {"{op: stats, in: a}, ", 100}, {WRITE "]}", 1}}},
    {2,
     "needs at most 16 ids",
     {{"- {op: fill, shape: [1]}\n", 9000},
      {FILL "- {op: map, expr: a, in: [", 1},
      {"a, ", 100000},
      {"a]}", 1}}},
    {2, "the expression is longer than", {{FILL "- {op: map, in: a, expr: ", 1}, {"a+", 100000}, {"a}", 1}}},
    {1, "more tiles than the limit", {{HUGE_FILL "- {op: stats, in: a}", 1}}},
    {1,
     "more tiles than the limit",
     {{HUGE_FILL
       "- {id: b, op: fill, shape: [3, 3, 3]}\n- {id: c, op: convolve, in: [a, b]}\n- {op: stats, in: c}",
       1}}},
};

START_TEST(a_graph_past_a_limit_is_refused_at_once)
{
    static char tasks[MIB];
    char *end = tasks;
    for (size_t piece = 0; piece < COUNT_OF(GRAPHS[_i].pieces); piece++)
        for (int i = 0; i < GRAPHS[_i].pieces[piece].times; i++)
            end = stpcpy(end, GRAPHS[_i].pieces[piece].text);
    write_graph(tasks);
    set_caps();
    expect(GRAPHS[_i].status, GRAPHS[_i].message, "g.yaml", "--dry-run");
}

START_TEST(values_that_each_fit_are_refused_together)
{
    FILE *out = fopen("g.yaml", "w");
    ck_assert(out);
    fputs("clsched: 1\nparams:\n  p0: a\n", out);
    for (int i = 0; i < 21; i++)
        fprintf(out, _i ? "  p%d: ['${p%d}', '${p%d}']\n" : "  p%d: ${p%d}${p%d}\n", i + 1, i, i);
    fputs("tasks:\n", out);
    for (int i = 0; i < 9000; i++)
        fputs("- {op: exec, argv: ['${p21}']}\n", out);
    ck_assert_int_eq(fclose(out), 0);
    set_caps();
    expect(2, "together, the graph's values expand past the limit of 64 MiB", "g.yaml", "--check");
}

static const struct {
    const char *shapes, *message;
} ZARRS[] = {
    {"\"shape\": [100000, 100000], \"chunks\": [1, 1]", "more chunks than the limit of 1073741824"},
    {"\"shape\": [100000, 100000], \"chunks\": [100000, 100000]", "more than the limit of 4 GiB"},
    {"\"shape\": [100000, 100000, 100000], \"chunks\": [200, 200, 200]", "more than the limit of 1 PiB"},
    {"\"shape\": [70000, 70000, 70000], \"chunks\": [100, 100, 100]", "more tiles than the limit"},
};

START_TEST(a_zarr_that_claims_too_much_fails_at_once)
{
    char text[300];
    snprintf(text, sizeof text,
             "{\"zarr_format\": 2, %s, \"dtype\": \"<u2\", \"order\": \"C\", \"compressor\": null, "
             "\"fill_value\": 0}",
             ZARRS[_i].shapes);
    write_text("a.zarr/.zarray", text);
    write_graph(READ);
    set_caps();
    expect(1, ZARRS[_i].message, "g.yaml", "x=a.zarr", "--host-memory", "64M");
}

static const char *const DESCRIPTIONS[] = {"ImageJ=1\nimages=4000000000\n",
                                           "{\"shape\": [4000000000, 4, 4]}"};

START_TEST(a_tiff_that_claims_billions_of_pages_fails_at_once)
{
    TIFF *tiff = TIFFOpen("a.tif", "w");
    ck_assert(tiff && TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, DESCRIPTIONS[_i]));
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 4);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 4);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    ck_assert_int_eq(TIFFWriteEncodedStrip(tiff, 0, (char[16]){0}, 16), 16);
    TIFFClose(tiff);
    write_graph(READ);
    set_caps();
    expect(1, "of 4000000000 lies past the end of the file", "g.yaml", "x=a.tif");
}

/* Here there is no refusal: on a CPU, eight such lines take all of that stack. */
START_TEST(a_long_transform_runs_under_a_small_limit_on_stacks)
{
    write_graph("- {id: a, op: fill, shape: [8, 16384], value: 1}\n- {id: bins, op: fft, in: a}\n"
                "- {id: most, op: stats, in: bins}\n- {id: peak, op: map, in: most, expr: most.max}\n"
                "- {op: csv, in: peak, path: t.csv}\n");
    ck_assert_int_eq(setrlimit(RLIMIT_STACK, &(struct rlimit){MIB, MIB}), 0);
    expect(0, "done", "g.yaml");
    ck_assert_ptr_nonnull(strstr(read_file("t.csv", NULL), ",131072\n"));
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, a_long_transform_runs_under_a_small_limit_on_stacks);
    tcase_add_loop_test(tests, a_graph_past_a_limit_is_refused_at_once, 0, COUNT_OF(GRAPHS));
    tcase_add_loop_test(tests, values_that_each_fit_are_refused_together, 0, 2);
    tcase_add_loop_test(tests, a_zarr_that_claims_too_much_fails_at_once, 0, COUNT_OF(ZARRS));
    tcase_add_loop_test(tests, a_tiff_that_claims_billions_of_pages_fails_at_once, 0, COUNT_OF(DESCRIPTIONS));
}
