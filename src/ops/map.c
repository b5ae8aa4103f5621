#include "base/util.h"
#include "ops/expression.h"
#include "ops/map_fusion.h"

#include <stdlib.h>
#include <string.h>

static const struct param PARAMS[] = {
    [MAP_EXPR] = {"expr", PARAM_TEXT, .required = true,
                  .help = "an OpenCL C expression over the ids: sqrt(a) * 2 + b"},
    [MAP_DTYPE] = {"dtype", PARAM_DTYPE,
                   .help = "by default float32, or float64 if an input needs it; an integer one rounds"},
    [MAP_CLIP] = {"clip", PARAM_BOOL, .fallback = "false",
                  .help = "clamp values that do not fit the dtype, and give 0 for NaN, instead of failing"},
    {NULL},
};

/* The most that AMD devices allow. It is fixed because PoCL compiles anew for each size. */
enum { GROUP_SIZE = 256 };

static struct error *map_check(const struct op_call *call, int *param)
{
    int result;
    *param = MAP_EXPR;
    return expression_translate(call->values[MAP_EXPR].text,
                                &(struct expression_inputs){call->input_ids, call->input_count},
                                &(struct statements){0}, &result);
}

/* The input's axis that stands for `axis` of the result, or -1 where it is broadcast. */
static int matching_axis(const struct layout *input, const struct layout *result, int axis)
{
    if (layout_count(input) == 1)
        return -1;
    int match = *result->axes ? layout_axis(input, result->axes[axis]) : axis;
    return match >= 0 && input->shape[match] > 1 ? match : -1;
}

/* Widens `result` to hold the axes of `input` too. Returns false if they do not broadcast. */
static bool broadcast(struct layout *result, const struct layout *input)
{
    if (!*result->axes || !*input->axes) {
        if (layout_count(result) == 1 && layout_count(input) > 1)
            *result = *input;
        return layout_count(input) == 1 ||
               (!*result->axes == !*input->axes && result->rank == input->rank &&
                memcmp(result->shape, input->shape, (size_t)input->rank * sizeof *input->shape) == 0);
    }
    struct layout both = {0};
    for (const char *letter = "tczyx"; *letter; letter++) {
        size_t ours = layout_length(result, *letter), theirs = layout_length(input, *letter);
        if (ours != theirs && ours != 1 && theirs != 1)
            return false;
        if (layout_axis(result, *letter) >= 0 || layout_axis(input, *letter) >= 0) {
            both.axes[both.rank] = *letter;
            both.shape[both.rank++] = MAX(ours, theirs);
        }
    }
    for (int axis = 0; axis < 3; axis++)
        both.voxel[axis] = result->voxel[axis] > 0 ? result->voxel[axis] : input->voxel[axis];
    *result = both;
    return true;
}

static const char *axes_text(const struct layout *layout)
{
    return *layout->axes ? layout->axes : "unnamed";
}

static struct error *map_describe(struct op_call *call, struct layout *result)
{
    *result = call->inputs[0]->layout;
    for (int i = 1; i < call->input_count; i++) {
        const struct layout *input = &call->inputs[i]->layout;
        if (!broadcast(result, input))
            return error_new(CLSCHED_FAILED,
                             "'%s' is %s (axes %s), which does not broadcast with %s (axes %s); axes of one "
                             "name must have one length, or length 1",
                             call->input_ids[i], layout_text(input).text, axes_text(input),
                             layout_text(result).text, axes_text(result));
    }
    result->dtype =
        call->values[MAP_DTYPE].set ? (enum dtype)call->values[MAP_DTYPE].integer : map_computed_dtype(call);
    return NULL;
}

/* The input's tile that holds just what `region` of the result needs, or NULL if it is tiled otherwise. */
static clsched_buffer *input_tile(const struct array *input, const struct layout *result,
                                  const struct region *region)
{
    size_t tile = 0;
    for (int axis = 0; axis < result->rank; axis++) {
        int match = matching_axis(&input->layout, result, axis);
        if (match < 0)
            continue;
        size_t start = region->start[axis], step = input->tile_shape[match], length = result->shape[axis];
        if (start % step || region->shape[axis] != MIN(step, length - start))
            return NULL;
        tile = tile * divide_up(length, step) + start / step;
    }
    return input->tiles[tile];
}

/* A bit for each input that has this axis of the result. */
static unsigned inputs_with(const struct map_inputs *all, const struct layout *result, int axis)
{
    unsigned inputs = 0;
    for (int i = 0; i < all->count; i++)
        if (matching_axis(&all->arrays[i]->layout, result, axis) >= 0)
            inputs |= 1U << i;
    return inputs;
}

struct rows {
    size_t count, length, outer[MAP_MOST_OUTER];
};

/* Makes the rows as long as the broadcasting allows, and fills in the kernel's view of each input. */
static struct rows plan_rows(const struct map_inputs *all, const struct layout *result,
                             const struct region *region, struct map_kernel *kernel)
{
    struct rows rows = {.count = 1, .length = 1};
    unsigned in_row = 0;
    for (int axis = result->rank - 1; axis >= 0; axis--) {
        size_t length = region->shape[axis];
        unsigned inputs = inputs_with(all, result, axis);
        if (length == 1)
            continue;
        if (kernel->outer == 0 && (rows.length == 1 || inputs == in_row)) {
            in_row = inputs;
            rows.length *= length;
            continue;
        }
        for (int i = 0; i < all->count; i++)
            kernel->inputs[i].outer |= (inputs >> i & 1) << kernel->outer;
        rows.outer[kernel->outer++] = length;
        rows.count *= length;
    }
    for (int i = 0; i < all->count; i++) {
        kernel->inputs[i].dtype = all->arrays[i]->layout.dtype;
        kernel->inputs[i].has_rows = in_row >> i & 1;
    }
    kernel->aligned = rows.count == 1 || rows.length % MAP_ELEMENTS_PER_ITEM == 0;
    return rows;
}

/* One tile's kernel, and what its tasks share. */
struct launch {
    struct layout layout;
    struct region region;
    struct rows rows;
    char *source;
    const char *devices;
    clsched_buffer *result, *misfit;
};

static struct error *submit_kernel(struct op_call *call, const struct map_inputs *inputs,
                                   const struct launch *launch)
{
    const struct rows *rows = &launch->rows;
    clsched_arg args[2 + MAP_MOST_INPUTS + 2 + MAP_MOST_OUTER] = {CLSCHED_OUT(launch->result)};
    int count = 1;
    if (launch->misfit)
        args[count++] = CLSCHED_INOUT(launch->misfit);
    for (int i = 0; i < inputs->count; i++) {
        clsched_buffer *tile = input_tile(inputs->arrays[i], &launch->layout, &launch->region);
        if (!tile)
            return error_new(CLSCHED_INVALID, "'%s' is not tiled as the result is", inputs->ids[i]);
        args[count++] = CLSCHED_IN(tile);
    }
    args[count++] = CLSCHED_ULONG(rows->count);
    args[count++] = CLSCHED_ULONG(rows->length);
    for (int axis = 0; axis < MAP_MOST_OUTER; axis++)
        args[count++] = CLSCHED_ULONG(rows->outer[axis]);
    size_t items = rows->count * divide_up(rows->length, MAP_ELEMENTS_PER_ITEM);
    return op_submit(call,
                     CLSCHED_TASK(.kernel = clsched_kernel_from_source(call->run->s, launch->source, "map"),
                                  .args = args, .arg_count = count, .global = {round_up(items, GROUP_SIZE)},
                                  .local = {GROUP_SIZE}, .devices = launch->devices, .name = "map"));
}

/* See note_misfit in cl/map.cl. */
static int give_verdict(clsched_call *task, void *user)
{
    (void)user;
    uint32_t mark = *(uint32_t *)clsched_call_data(task, 0);
    if (mark == 0)
        return 0;
    struct layout layout;
    struct region region;
    memcpy(&layout, clsched_call_data(task, 1), sizeof layout);
    memcpy(&region, clsched_call_data(task, 2), sizeof region);
    return clsched_call_fail(
        task, "the value at %s%s is NaN or does not fit %s; choose another dtype, or set clip",
        mark == 1 ? "or after " : "",
        layout_position_text(&layout, region_index(&layout, &region, UINT32_MAX - mark)).text,
        DTYPES[layout.dtype].name);
}

/* Failure travels only through data, so the verdict poisons `misfit`, and that the result. */
static struct error *submit_verdict(struct op_call *call, const struct launch *launch)
{
    struct error *error = op_submit(
        call, CLSCHED_TASK(.host = give_verdict, .name = "map",
                           CLSCHED_ARGS(CLSCHED_INOUT(launch->misfit), CLSCHED_STRUCT(launch->layout),
                                        CLSCHED_STRUCT(launch->region))));
    if (error)
        return error;
    clsched_kernel *kernel = clsched_kernel_from_source(call->run->s, launch->source, "await_verdict");
    return op_submit(call,
                     CLSCHED_TASK(.kernel = kernel, .global = {1}, .devices = launch->devices, .name = "map",
                                  CLSCHED_ARGS(CLSCHED_INOUT(launch->result), CLSCHED_IN(launch->misfit))));
}

static struct error *submit_tile(struct op_call *call, size_t tile)
{
    const struct array *result = call->result;
    struct map_kernel kernel;
    struct map_inputs inputs;
    map_gather(call, &kernel, &inputs);
    struct launch launch = {result->layout, array_tile_region(result, tile), .result = result->tiles[tile]};
    launch.rows = plan_rows(&inputs, &result->layout, &launch.region, &kernel);
    if (kernel.computed == DTYPE_FLOAT64 || kernel.result == DTYPE_FLOAT64)
        launch.devices = "fp64";
    struct error *error = map_kernel_source(&kernel, &launch.source);
    if (!error && kernel.checked &&
        !(launch.misfit = clsched_buffer_new(call->run->s, sizeof(uint32_t), NULL)))
        error = error_no_memory();
    if (!error)
        error = submit_kernel(call, &inputs, &launch);
    if (!error && kernel.checked)
        error = submit_verdict(call, &launch);
    clsched_buffer_release(launch.misfit);
    free(launch.source);
    return error;
}

static struct error *map_submit(struct op_call *call)
{
    struct error *error = NULL;
    if (map_hand_on(call))
        return NULL;
    for (size_t tile = 0; tile < call->result->tile_count && !error; tile++)
        error = submit_tile(call, tile);
    return error;
}

static struct error *map_settle(struct op_call *call, bool succeeded)
{
    (void)succeeded;
    free(call->own);
    call->own = NULL;
    return NULL;
}

const struct op OP_MAP = {
    .name = "map",
    .help = "Computes an expression for each element, on a device. Inputs broadcast by axis name.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = MAP_MOST_INPUTS,
    .on_device = true,
    .fuses = true,
    .check = map_check,
    .describe = map_describe,
    .submit = map_submit,
    .settle = map_settle,
};
