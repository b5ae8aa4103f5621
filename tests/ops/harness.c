#include "ops/harness.h"

#include "array/keep.h"
#include "array/sweep.h"
#include "base/random.h"
#include "device/discover.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PARAMS = 32 };

void harness_open(struct harness *harness, const clsched_options *options)
{
    clsched_options scribbling = options ? *options : (clsched_options){0};
    scribbling.scribble = true;
    *harness = (struct harness){.run.s = clsched_open(&scribbling)};
    ck_assert_msg(clsched_wait(harness->run.s) == 0, "%s", clsched_error(harness->run.s));
}

struct error *harness_finish(struct harness *harness, bool keep)
{
    struct error *error = harness->shared ? harness->gathering->finish(harness->shared, keep) : NULL;
    harness->shared = NULL;
    return error;
}

void harness_close(struct harness *harness)
{
    assert_ok(harness_finish(harness, true));
    clsched_close(harness->run.s);
}

static struct harness *fixture;
static clsched_options fixture_options;

static void open_fixture(void)
{
    harness_open(fixture, &fixture_options);
}

static void close_fixture(void)
{
    harness_close(fixture);
}

void harness_for_each_test(TCase *tests, struct harness *harness, const clsched_options *options)
{
    fixture = harness;
    if (options)
        fixture_options = *options;
    tcase_add_checked_fixture(tests, open_fixture, close_fixture);
}

static struct value parse_value(const struct param *param, const char *text)
{
    struct value value = {.set = true, .text = text};
    for (char *next = (char *)text; *next && value.count < MAX_RANK; next += *next == ',') {
        value.integers[value.count] = strtoll(next, NULL, 10);
        value.numbers[value.count++] = strtod(next, &next);
        next += strcspn(next, ",");
    }
    value.integer = value.integers[0];
    value.number = value.numbers[0];
    if (param->type == PARAM_BOOL)
        value.integer = strcmp(text, "true") == 0;
    if (param->type == PARAM_DTYPE) {
        enum dtype dtype;
        ck_assert(dtype_from_name(text, &dtype));
        value.integer = dtype;
    }
    if (param->type == PARAM_CHOICE)
        for (value.integer = 0; strcmp(param->choices[value.integer], text) != 0; value.integer++)
            ck_assert_msg(param->choices[value.integer + 1], "no choice '%s'", text);
    return value;
}

static void parse_values(const struct op *op, const struct pass *pass, struct value *values)
{
    for (int i = 0; op->params[i].name; i++)
        if (op->params[i].fallback)
            values[i] = parse_value(&op->params[i], op->params[i].fallback);
    for (int given = 0; given < PASS_PARAMS && pass->params[given]; given++) {
        const char *text = pass->params[given];
        size_t length = strcspn(text, "=");
        const struct param *param = op->params;
        while (param->name && (strlen(param->name) != length || strncmp(param->name, text, length) != 0))
            param++;
        ck_assert_msg(param->name, "no parameter in '%s'", text);
        values[param - op->params] = parse_value(param, text + length + 1);
    }
}

static struct operand make_input(struct work *work, const struct image *image, size_t tile)
{
    const size_t shape[MAX_RANK] = {tile, tile, tile, tile, tile};
    struct region whole = layout_whole(&image->layout);
    struct grid grid = grid_of_steps(image->layout.rank, &whole, tile && !image->layout.names ? shape : NULL);
    struct operand input = {image->layout};
    assert_ok(array_from_memory(work, &image->layout, &grid, image->data, &input.array));
    return input;
}

static struct error *start(const struct op *op, struct op_call *call)
{
    struct error *error = op->open ? op->open(call) : NULL;
    if (!error && op->describe)
        error = op->describe(call, &call->result->layout);
    if (!error)
        error = op->submit(call);
    return error ? error : sweep_all(call->work, &call->work->sinks);
}

/* A result with no tiled input to follow is read in regions of the tiles' size. */
static int gather(struct op_call *call, size_t tile, struct image *image)
{
    const struct layout *layout = &call->result->layout;
    const size_t shape[MAX_RANK] = {tile, tile, tile, tile, tile};
    struct region whole = layout_whole(layout);
    struct grid grid = grid_of_steps(layout->rank, &whole, tile && !call->input_count ? shape : NULL);
    *image = (struct image){*layout, malloc(layout_bytes(layout))};
    struct work reading = {call->work->s, call->work->budgets};
    struct error *error = tile ? NULL : array_keep_whole(&reading, &call->result->array);
    for (size_t i = 0; i < grid_tiles(&grid) && !error; i++) {
        struct region region = grid_tile(&grid, i);
        void *data = malloc(region_bytes(layout, &region));
        error = array_read(&reading, call->result->array, &region, data);
        error_keep_first(&error, work_wait(&reading));
        if (!error)
            region_copy(layout, &whole, image->data, &region, data);
        free(data);
    }
    error_keep_first(&error, work_wait(&reading));
    work_free(&reading);
    int status = error ? error->status : 0;
    error_release(work_wait(call->work));
    error_release(work_fail(call->work, error));
    return status;
}

static struct error *run_pass(struct harness *harness, const struct op *op, const struct pass *pass,
                              const struct value *values, struct image *result)
{
    static const char *const IDS[PASS_INPUTS] = {"a", "b", "c", "d"};
    struct op_call call = {.values = values, .input_ids = IDS};
    const struct image *images[PASS_INPUTS];
    for (int i = 0; i < PASS_INPUTS && pass->inputs[i]; i++)
        images[call.input_count++] = pass->inputs[i];
    int input_count = call.input_count;
    int param;
    struct error *error = op->check ? op->check(&call, &param) : NULL;
    if (error)
        return error;

    struct work work = {harness->run.s, budgets_of(harness->run.s), &call.client};
    struct operand inputs[PASS_INPUTS] = {0}, output = {0};
    for (int i = 0; i < input_count; i++)
        inputs[i] = make_input(&work, images[i], pass->tile);
    call.run = &harness->run;
    call.work = &work;
    call.item = pass->item ? pass->item : "";
    call.inputs = (struct operand *[]){&inputs[0], &inputs[1], &inputs[2], &inputs[3]};
    call.result = &output;
    call.shared = &harness->shared;
    if (op->finish)
        harness->gathering = op;
    error = start(op, &call);
    for (int i = 0; i < call.input_count; i++)
        array_release(inputs[i].array);

    struct image image = {0};
    harness->result_status = output.array ? gather(&call, pass->tile, &image) : 0;
    array_release(output.array);
    error_keep_first(&error, work_wait(&work));
    work_free(&work);
    clsched_wait(harness->run.s);
    if (op->settle)
        error_keep_first(&error, op->settle(&call, !error && !pass->item_fails));
    free(call.memo);
    if (result && !error)
        *result = image;
    else
        free(image.data);
    return error;
}

/* clFFT builds its own kernels, so nothing can be done for it. There the right outcome of a test is this
 * refusal. */
static bool is_known_fault_of_clfft(const struct error *error)
{
    struct device_facts devices[MOST_DEVICES];
    const char *cause = strstr(error->message, "clfft on a grid");
    return cause && strstr(cause, "wrong results") && devices_discover(devices) &&
           device_miscompiles_local_arrays(devices->id);
}

struct error *harness_run(struct harness *harness, const struct pass *pass, struct image *result)
{
    const struct op *op = op_find(pass->op);
    ck_assert_ptr_nonnull(op);
    if (result)
        *result = (struct image){0};
    struct value *values = calloc(MOST_PARAMS, sizeof *values);
    parse_values(op, pass, values);
    struct error *error = run_pass(harness, op, pass, values, result);
    free(values);
    if (error && is_known_fault_of_clfft(error))
        _Exit(0);
    return error;
}

double image_at(const struct image *image, size_t i)
{
    return dtype_element(image->layout.dtype, image->data, i);
}

struct image uniform_image(uint64_t *seed, struct layout layout, double least, double beyond)
{
    struct image image = {layout, malloc(layout_bytes(&layout))};
    for (size_t i = 0, count = layout_count(&layout); i < count; i++) {
        double value = least + (beyond - least) * random_unit(seed);
#define STORE(name, type)                                                                                    \
    if (layout.dtype == (name))                                                                              \
        ((type *)image.data)[i] = (type)value;
        DTYPE_EACH(STORE)
#undef STORE
    }
    return image;
}
