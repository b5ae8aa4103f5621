/* Lazy cells: once each, side by side, and from disk. */
#include "array/scene.h"
#include "runtime/fixture.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE = 256, CELL = 64, ACROSS = SIDE / CELL };

static struct {
    struct latch *latch;
    atomic_int calls[ACROSS * ACROSS], failures_left;
} plan;

/* An element is its own index. */
static int count_up(clsched_call *call, const clsched_region *cell, void *data, void *user)
{
    (void)user;
    plan.calls[cell->start[0] / CELL * ACROSS + cell->start[1] / CELL]++;
    if (plan.latch) {
        latch_arrive(plan.latch);
        latch_wait(plan.latch);
    }
    if (plan.failures_left-- > 0)
        return clsched_call_fail(call, "not today");
    for (size_t i = 0; i < cell->shape[0] * cell->shape[1]; i++)
        ((uint32_t *)data)[i] =
            (uint32_t)((cell->start[0] + i / cell->shape[1]) * SIDE + cell->start[1] + i % cell->shape[1]);
    return 0;
}

static clsched_array *cells_new(clsched *s, const char *folder, const char *key)
{
    return clsched_cells(s, CLSCHED_CELLS(.layout = {CLSCHED_UINT32, {SIDE, SIDE}}, count_up, NULL,
                                          {CELL, CELL}, folder, key,
                                          (const char *[]){file_exists("input") ? "input" : NULL, NULL}));
}

struct reading {
    clsched_array *array;
    clsched_region region;
    bool is_right;
};

static void *read_region(void *user)
{
    struct reading *self = user;
    const size_t *start = self->region.start, *shape = self->region.shape;
    uint32_t *found = malloc(shape[0] * shape[1] * sizeof *found);
    self->is_right = clsched_array_read(self->array, &self->region, found) == 0;
    for (size_t i = 0; i < shape[0] * shape[1] && self->is_right; i++)
        self->is_right = found[i] == (start[0] + i / shape[1]) * SIDE + start[1] + i % shape[1];
    free(found);
    return NULL;
}

static int read_in_task(clsched_call *call, void *user)
{
    (void)call;
    read_region(user);
    return 0;
}

static bool reads_right(clsched_array *array, clsched_region region)
{
    struct reading reading = {array, region};
    read_region(&reading);
    return reading.is_right;
}

static bool threads_read_right(struct reading *readings, int count)
{
    pthread_t threads[8];
    bool right = true;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, read_region, &readings[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        right &= readings[i].is_right;
    }
    return right;
}

/* Whether four threads find the cells of the diagonal with these totals. */
static bool diagonal_has_totals(uint64_t computed, uint64_t loaded)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 4});
    clsched_array *array = cells_new(s, "cache", "count");
    struct reading readings[4];
    for (size_t i = 0; i < 4; i++)
        readings[i] = (struct reading){array, {{i * CELL + 1, i * CELL}, {CELL - 1, 5}}};
    bool right = threads_read_right(readings, 4);
    clsched_cell_totals totals = clsched_cells_totals(array);
    clsched_close(s);
    return right && totals.cells == ACROSS * ACROSS && totals.computed == computed && totals.loaded == loaded;
}

START_TEST(four_cold_cells_are_computed_at_once_and_another_process_loads_them)
{
    pid_t first = fork();
    if (first == 0) {
        plan.latch = &LATCH(4);
        _exit(!diagonal_has_totals(4, 0));
    }
    int status;
    ck_assert(waitpid(first, &status, 0) == first && status == 0);
    ck_assert(diagonal_has_totals(0, 4));
}

START_TEST(one_read_computes_its_cells_at_once_and_no_others)
{
    plan.latch = &LATCH(4);
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 4});
    clsched_array *array = cells_new(s, NULL, NULL);
    ck_assert(reads_right(array, (clsched_region){{CELL - 1, CELL - 1}, {2, 2}}));
    ck_assert_uint_eq(clsched_cells_totals(array).computed, 4);
    clsched_close(s);
}

START_TEST(each_cell_is_computed_once_however_many_threads_and_tasks_ask)
{
    enum { TASKS = 40 };
    size_t budget = _i ? 160 * KIB : 0;
    clsched *s =
        open_arranged(ONE_DEVICE, (clsched_options){.workers = 2, .window = 16, .host_memory = budget});
    clsched_array *array = cells_new(s, _i == 2 ? "cache" : NULL, "count");
    struct reading readings[8 + TASKS];
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        readings[i] = (struct reading){array, {{i * 37 % 100, i * 11 % 100}, {156, 156}}};
    for (int i = 0; i < TASKS; i++)
        clsched_submit(s, CLSCHED_TASK(.host = read_in_task, .user = &readings[8 + i]));
    ck_assert_msg(threads_read_right(readings, 8), "%s", clsched_error(s));
    assert_waits(s);
    for (int i = 0; i < TASKS; i++)
        ck_assert(readings[8 + i].is_right);
    for (int cell = 0; cell < ACROSS * ACROSS; cell++)
        ck_assert_int_eq(plan.calls[cell], 1);
    ck_assert(!budget || clsched_get_stats(s).host_peak_bytes <= budget);
    clsched_close(s);
}

static uint64_t computed_by_a_full_read(clsched *s, const char *key)
{
    clsched_array *array = cells_new(s, "cache", key);
    ck_assert_msg(reads_right(array, (clsched_region){.shape = {SIDE, SIDE}}), "%s", clsched_error(s));
    return clsched_cells_totals(array).computed;
}

START_TEST(a_damaged_cell_or_a_changed_input_is_computed_again)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    write_text("input", "one");
    ck_assert_uint_eq(computed_by_a_full_read(s, "count"), 16);
    glob_t files;
    ck_assert(glob("cache/*/*", 0, NULL, &files) == 0 && files.gl_pathc == 16);
    size_t size;
    char *bytes = read_file(files.gl_pathv[0], &size);
    write_file(files.gl_pathv[1], bytes, size); /* another cell */
    write_file(files.gl_pathv[2], read_file(files.gl_pathv[2], NULL), size / 2);
    bytes[size - 9] ^= 1;
    write_file(files.gl_pathv[0], bytes, size);
    globfree(&files);
    ck_assert_uint_eq(computed_by_a_full_read(s, "count"), 3);
    ck_assert_uint_eq(computed_by_a_full_read(s, "count"), 0);
    ck_assert_uint_eq(computed_by_a_full_read(s, "another"), 16);
    write_text("input", "three");
    ck_assert_uint_eq(computed_by_a_full_read(s, "count"), 16);
    ck_assert_ptr_null(cells_new(s, "cache", NULL));
    assert_wait_fails(s, CLSCHED_INVALID, "`cache_dir` needs a `key`");
    ck_assert_ptr_null(cells_new(s, "input/cache", "count"));
    assert_wait_fails(s, CLSCHED_IO, "cannot create the folder input/cache");
    clsched_close(s);
}

START_TEST(a_cell_that_failed_is_tried_again)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_array *array = cells_new(s, "cache", "count");
    plan.failures_left = 1;
    ck_assert(!reads_right(array, (clsched_region){.shape = {1, 1}}));
    assert_wait_fails(s, CLSCHED_FAILED, "cell: not today");
    ck_assert(reads_right(array, (clsched_region){.shape = {1, 1}}));
    clsched_close(s);
}

START_TEST(cells_of_a_lazy_array_draw_on_cells_and_stored_arrays)
{
    clsched *s = open_arranged(TWO_ISOLATED, (clsched_options){.host_memory = 512 * KIB});
    clsched_array *inner = cells_new(s, NULL, NULL),
                  *zero = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT8, {SIDE}), NULL);
    clsched_array *outer =
        clsched_cells(s, CLSCHED_CELLS(clsched_map(s, CLSCHED_MAP("a + b", {inner, zero}, CLSCHED_UINT32)),
                                       .cell = {50, 50}));
    ck_assert_msg(reads_right(outer, (clsched_region){{10, 10}, {80, 30}}), "%s", clsched_error(s));
    ck_assert(clsched_cells_totals(outer).computed == 2 && clsched_cells_totals(inner).computed == 2);
    double count = SIDE * SIDE;
    ck_assert_double_eq(clsched_array_value(clsched_reduce(outer, "sum"), 0), count * (count - 1) / 2);
    clsched_close(s);
}

START_TEST(cells_may_wait_for_cells_that_another_thread_asked_for_later)
{
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){.workers = 1, .host_memory = _i ? 96 * KIB : 0});
    clsched_array *inner = cells_new(s, NULL, NULL),
                  *outer = clsched_cells(s, CLSCHED_CELLS(inner, .cell = {16, 16}));
    struct latch gate = LATCH(1);
    clsched_submit(s, CLSCHED_TASK(.host = task_await, .user = &gate));
    /* Neither call waits, so the tasks of the outer cells are the older. */
    clsched_array *crops[] = {clsched_array_crop(outer, CLSCHED_REGION(.shape = {CELL, 2 * CELL})),
                              clsched_array_crop(inner, CLSCHED_REGION(.shape = {CELL, 2 * CELL}))};
    for (int i = 0; i < 2; i++)
        clsched_array_keep(crops[i]);
    latch_arrive(&gate);
    ck_assert_mem_eq(contents_of(s, crops[0]), contents_of(s, crops[1]), 2 * CELL * CELL * sizeof(uint32_t));
    clsched_close(s);
}

/* The bytes and names of version 1, which must open in every later release. */
START_TEST(a_cache_of_version_1_opens)
{
    static const char ENTRY[] = "\x01\x00\x00\x00\x00\x00\x00\x00\x15\xb9\x1e\x61\x9a\x3c\x83\x44"
                                "cell 1 53c26dac016005dd 0\0"
                                "\x00\x00\xc0\x40\x00\x00\x00\x41";
    ck_assert(mkdir("cells-1-53c26dac016005dd", 0777) == 0);
    write_file("cells-1-53c26dac016005dd/77e284dcc609ce83", ENTRY, sizeof ENTRY - 1);
    clsched *s = open_arranged(ONE_DEVICE, (clsched_options){0});
    clsched_array *two = clsched_array_new(s, CLSCHED_LAYOUT(CLSCHED_UINT8, {2}), (uint8_t[]){3, 4});
    clsched_array *array =
        clsched_cells(s, CLSCHED_CELLS(clsched_map(s, CLSCHED_MAP("a * 2", {two})), .cache_dir = "."));
    ck_assert_double_eq(clsched_array_value(array, 1), 8);
    ck_assert_uint_eq(clsched_cells_totals(array).loaded, 1);
    clsched_close(s);
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, four_cold_cells_are_computed_at_once_and_another_process_loads_them);
    tcase_add_test(tests, one_read_computes_its_cells_at_once_and_no_others);
    tcase_add_loop_test(tests, each_cell_is_computed_once_however_many_threads_and_tasks_ask, 0, 3);
    tcase_add_test(tests, a_damaged_cell_or_a_changed_input_is_computed_again);
    tcase_add_test(tests, a_cell_that_failed_is_tried_again);
    tcase_add_test(tests, cells_of_a_lazy_array_draw_on_cells_and_stored_arrays);
    tcase_add_loop_test(tests, cells_may_wait_for_cells_that_another_thread_asked_for_later, 0, 2);
    tcase_add_test(tests, a_cache_of_version_1_opens);
}
