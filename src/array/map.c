#include "array/map.h"

#include "array/expression.h"

#include <stdlib.h>
#include <string.h>

/* The most that AMD devices allow. It is fixed because PoCL compiles anew for each size. */
enum { GROUP_SIZE = 256 };

/* A lazy map's state. The stages point into `texts`. */
struct chain {
    struct map_kernel kernel; /* with its rows still to plan */
    char texts[];
};

static struct region map_needs(const struct array *map, int input, const struct request *request)
{
    const struct layout *layout = &map->inputs[input]->layout;
    struct region region = layout_whole(layout);
    for (int axis = 0; axis < map->layout.rank; axis++) {
        int match = map_matching_axis(layout, &map->layout, axis);
        if (match >= 0) {
            region.start[match] = request->region.start[axis];
            region.shape[match] = request->region.shape[axis];
        }
    }
    return region;
}

/* A bit for each input that has this axis of the result. */
static unsigned inputs_with(const struct array *map, int axis)
{
    unsigned inputs = 0;
    for (int i = 0; i < map->input_count; i++)
        if (map_matching_axis(&map->inputs[i]->layout, &map->layout, axis) >= 0)
            inputs |= 1U << i;
    return inputs;
}

struct rows {
    size_t count, length, outer[MAP_MOST_OUTER];
};

/* Makes the rows as long as the broadcasting allows, and fills in the kernel's view of each input. */
static struct rows plan_rows(const struct array *map, const struct region *region, struct map_kernel *kernel)
{
    struct rows rows = {.count = 1, .length = 1};
    unsigned in_row = 0;
    for (int axis = map->layout.rank - 1; axis >= 0; axis--) {
        size_t length = region->shape[axis];
        unsigned inputs = inputs_with(map, axis);
        if (length == 1)
            continue;
        if (kernel->outer == 0 && (rows.length == 1 || inputs == in_row)) {
            in_row = inputs;
            rows.length *= length;
            continue;
        }
        for (int i = 0; i < map->input_count; i++)
            kernel->inputs[i].outer |= (inputs >> i & 1) << kernel->outer;
        rows.outer[kernel->outer++] = length;
        rows.count *= length;
    }
    for (int i = 0; i < map->input_count; i++) {
        kernel->inputs[i].dtype = map->inputs[i]->layout.dtype;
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
    struct map_program program;
    const char *devices;
    clsched_buffer *result, *misfit;
};

static struct error *submit_kernel(struct work *work, const struct launch *launch, int input_count,
                                   clsched_buffer *const *inputs)
{
    const struct rows *rows = &launch->rows;
    clsched_arg args[2 + MAP_MOST_INPUTS + 2 + MAP_MOST_OUTER] = {CLSCHED_OUT(launch->result)};
    int count = 1;
    if (launch->misfit)
        args[count++] = CLSCHED_INOUT(launch->misfit);
    for (int i = 0; i < input_count; i++)
        args[count++] = CLSCHED_IN(inputs[i]);
    args[count++] = CLSCHED_ULONG(rows->count);
    args[count++] = CLSCHED_ULONG(rows->length);
    for (int axis = 0; axis < MAP_MOST_OUTER; axis++)
        args[count++] = CLSCHED_ULONG(rows->outer[axis]);
    size_t items = rows->count * divide_up(rows->length, MAP_ELEMENTS_PER_ITEM);
    return work_submit(work, CLSCHED_TASK(.kernel = launch->program.map, .args = args, .arg_count = count,
                                          .global = {round_up(items, GROUP_SIZE)}, .local = {GROUP_SIZE},
                                          .devices = launch->devices, .name = "map"));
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
static struct error *submit_verdict(struct work *work, const struct launch *launch)
{
    struct error *error = work_submit(
        work, CLSCHED_TASK(.host = give_verdict, .name = "map",
                           CLSCHED_ARGS(CLSCHED_INOUT(launch->misfit), CLSCHED_STRUCT(launch->layout),
                                        CLSCHED_STRUCT(launch->region))));
    if (error)
        return error;
    return work_submit(work,
                       CLSCHED_TASK(.kernel = launch->program.await_verdict, .global = {1},
                                    .devices = launch->devices, .name = "map",
                                    CLSCHED_ARGS(CLSCHED_INOUT(launch->result), CLSCHED_IN(launch->misfit))));
}

static struct error *map_make(const struct array *map, struct work *work, const struct request *request,
                              clsched_buffer *const *inputs, clsched_buffer **result)
{
    struct map_kernel kernel = ((const struct chain *)map->state)->kernel;
    bool doubles = kernel.computed == DTYPE_FLOAT64 || kernel.result == DTYPE_FLOAT64;
    struct launch launch = {map->layout, request->region, plan_rows(map, &request->region, &kernel),
                            .devices = budgets_selector(work->budgets, request->devices, doubles),
                            .result = *result};
    struct error *error = map_program_of(work->s, &kernel, &launch.program);
    if (!error && kernel.checked)
        error = work_buffer(work, sizeof(uint32_t), &launch.misfit);
    if (!error)
        error = submit_kernel(work, &launch, map->input_count, inputs);
    if (!error && kernel.checked)
        error = submit_verdict(work, &launch);
    clsched_buffer_release(launch.misfit);
    return error;
}

static struct room map_spare(const struct array *map, const struct request *request)
{
    (void)request;
    return (struct room){((const struct chain *)map->state)->kernel.checked ? sizeof(uint32_t) : 0};
}

static const struct method MAP = {map_needs, map_spare, .make = map_make, .free = free};

/* ---- Lazy maps that a map reads become stages of its kernel ---- */

struct fusion {
    struct map_kernel kernel;
    struct array *inputs[MAP_MOST_INPUTS];
};

/* See `sources` in struct map_stage. */
static int source_of(struct fusion *fusion, struct array *array)
{
    for (int i = 0; i < fusion->kernel.input_count; i++)
        if (fusion->inputs[i] == array)
            return i;
    fusion->inputs[fusion->kernel.input_count] = array;
    return fusion->kernel.input_count++;
}

/* Only if that changes neither the result nor how it can fail. A value that is broadcast would be computed
 * over and over. `later` inputs must still find a place. */
static bool can_absorb(const struct fusion *fusion, const struct layout *result, const struct array *input,
                       int later)
{
    if (input->method != &MAP)
        return false;
    const struct map_kernel *ours = &fusion->kernel, *theirs = &((const struct chain *)input->state)->kernel;
    return !theirs->checked && theirs->computed == ours->computed && input->layout.rank == result->rank &&
           strcmp(input->layout.axes, result->axes) == 0 &&
           memcmp(input->layout.shape, result->shape, (size_t)result->rank * sizeof *result->shape) == 0 &&
           ours->stage_count + theirs->stage_count < MAP_MOST_STAGES &&
           ours->input_count + theirs->input_count + later <= MAP_MOST_INPUTS;
}

static int absorb(struct fusion *fusion, const struct array *input)
{
    const struct map_kernel *theirs = &((const struct chain *)input->state)->kernel;
    int before = fusion->kernel.stage_count;
    for (int at = 0; at < theirs->stage_count; at++) {
        struct map_stage stage = theirs->stages[at];
        for (int i = 0; i < stage.name_count; i++)
            stage.sources[i] = stage.sources[i] < MAP_MOST_INPUTS
                                   ? source_of(fusion, input->inputs[stage.sources[i]])
                                   : stage.sources[i] + before;
        fusion->kernel.stages[fusion->kernel.stage_count++] = stage;
    }
    return MAP_MOST_INPUTS + fusion->kernel.stage_count - 1;
}

static const char *copy_text(char **to, const char *text)
{
    const char *copy = *to;
    *to = stpcpy(*to, text) + 1;
    return copy;
}

/* NULL when there is no memory. */
static struct chain *chain_new(const struct map_kernel *kernel)
{
    size_t size = 0;
    for (const struct map_stage *stage = kernel->stages; stage < kernel->stages + kernel->stage_count;
         stage++) {
        size += strlen(stage->expression) + 1;
        for (int i = 0; i < stage->name_count; i++)
            size += strlen(stage->names[i]) + 1;
    }
    struct chain *chain = malloc(sizeof *chain + size);
    if (!chain)
        return NULL;
    chain->kernel = *kernel;
    char *next = chain->texts;
    for (struct map_stage *stage = chain->kernel.stages; stage < chain->kernel.stages + kernel->stage_count;
         stage++) {
        stage->expression = copy_text(&next, stage->expression);
        for (int i = 0; i < stage->name_count; i++)
            stage->names[i] = copy_text(&next, stage->names[i]);
    }
    return chain;
}

struct error *array_map(struct work *work, const struct map *map, struct array **result)
{
    *result = NULL;
    const struct layout *layouts[MAP_MOST_INPUTS];
    for (int i = 0; i < map->count; i++)
        layouts[i] = &map->inputs[i]->layout;
    struct layout layout;
    struct error *error = map_layout(map->count, map->names, layouts, &layout);
    if (error ||
        (error = expression_translate(map->expression, &(struct expression_inputs){map->names, map->count},
                                      &(struct statements){0}, &(int){0})))
        return error;
    struct fusion fusion = {{.computed = layout.dtype, .result = map->dtype ? *map->dtype : layout.dtype}};
    layout.dtype = fusion.kernel.result;
    fusion.kernel.checked = DTYPES[layout.dtype].kind != 'f' && !map->clip;
    struct map_stage own = {map->expression, layout.dtype, map->count};
    for (int i = 0; i < map->count; i++) {
        own.names[i] = map->names[i];
        own.sources[i] = can_absorb(&fusion, &layout, map->inputs[i], map->count - 1 - i)
                             ? absorb(&fusion, map->inputs[i])
                             : source_of(&fusion, map->inputs[i]);
    }
    fusion.kernel.stages[fusion.kernel.stage_count++] = own;
    struct lazy lazy = {&MAP, chain_new(&fusion.kernel), true, 0, fusion.kernel.input_count, fusion.inputs};
    return lazy.state ? array_new_lazy(work, &layout, &lazy, result) : error_no_memory();
}
