#include "array/reduce.h"

#include "array/expression.h"
#include "array/map.h"
#include "array/sweep.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

extern const char CL_WORDS[], CL_REDUCE[];

/* As in cl/reduce.cl. */
enum { BLOCK = 16384 };

static const char *const NAMES[] = {"a", "b"};

enum builtin { SUM, LEAST, MOST, BUILTINS };

static const struct {
    const char *name, *of_integers, *of_floats;
} BUILTIN[] = {[SUM] = {"sum", "v0 + v1", "v0 + v1"},
               [LEAST] = {"min", "min(v0, v1)", "MINIMUM(v0, v1)"},
               [MOST] = {"max", "max(v0, v1)", "MAXIMUM(v0, v1)"}};

static enum builtin builtin_of(const char *rule)
{
    enum builtin builtin = 0;
    while (builtin < BUILTINS && strcmp(BUILTIN[builtin].name, rule) != 0)
        builtin++;
    return builtin;
}

static struct error *put_source(FILE *stream, const char *rule, enum dtype element, enum dtype scalar)
{
    fprintf(stream, "#define ELEMENT %s\n#define SCALAR %s\n%s\nreal combine(real v0, real v1)\n{\n",
            DTYPES[element].opencl, DTYPES[scalar].opencl, CL_WORDS);
    enum builtin builtin = builtin_of(rule);
    struct error *error = NULL;
    if (builtin < BUILTINS) {
        fprintf(stream, "    return %s;\n",
                DTYPES[scalar].kind == 'f' ? BUILTIN[builtin].of_floats : BUILTIN[builtin].of_integers);
    } else {
        int value = 0;
        error = expression_translate(rule, &(struct expression_inputs){NAMES, 2, (int[]){0, 1}},
                                     &(struct statements){stream, 2}, &value);
        fprintf(stream, "    return v%d;\n", value);
    }
    fprintf(stream, "}\n\n%s", CL_REDUCE);
    return error_wrap(error, "an operator is sum, min, max, or an expression over a and b");
}

static struct error *find_kernel(const struct work *work, const char *rule, enum dtype element,
                                 enum dtype scalar, const char *name, clsched_kernel **kernel)
{
    struct draft draft;
    if (!draft_begin(&draft))
        return error_no_memory();
    fprintf(draft.out, "#define GROUP %zu\n", budgets_sharers(work->budgets));
    struct error *error = put_source(draft.out, rule, element, scalar);
    char *source = draft_end(&draft);
    if (!source || (!error && !(*kernel = clsched_kernel_from_source(work->s, source, name))))
        error_keep_first(&error, error_no_memory());
    free(source);
    return error;
}

struct reducer {
    struct sink sink;
    clsched_kernel *blocks, *total;
    size_t group;
    const struct array *result;
};

static size_t parts_bytes(const struct sink *sink, const struct region *tile)
{
    return divide_up(region_count(&sink->input->layout, tile), BLOCK) *
           DTYPES[CONTAINER_OF(sink, struct reducer, sink)->result->layout.dtype].size;
}

/* The second task moves to wherever the total is, so that only small buffers pass between devices. */
static struct error *reduce_tile(struct sink *sink, struct work *work, const struct delivery *delivery)
{
    const struct reducer *self = CONTAINER_OF(sink, struct reducer, sink);
    enum dtype scalar = self->result->layout.dtype;
    bool doubles = scalar == DTYPE_FLOAT64 || sink->input->layout.dtype == DTYPE_FLOAT64;
    size_t count = region_count(&sink->input->layout, &delivery->region), blocks = divide_up(count, BLOCK);
    clsched_buffer *parts = NULL;
    struct error *error = work_buffer(work, parts_bytes(sink, &delivery->region), &parts);
    if (!error)
        error = work_submit(
            work, CLSCHED_TASK(.kernel = self->blocks, .global = {blocks * self->group},
                               .local = {self->group}, .name = "reduce",
                               .devices = budgets_selector(work->budgets, delivery->devices, doubles),
                               CLSCHED_ARGS(CLSCHED_OUT(parts), CLSCHED_IN(delivery->buffer),
                                            CLSCHED_ULONG(count))));
    if (!error)
        error = work_submit(
            work, CLSCHED_TASK(.kernel = self->total, .global = {self->group}, .local = {self->group},
                               .name = "reduce", .devices = budgets_selector(work->budgets, NULL, doubles),
                               CLSCHED_ARGS(CLSCHED_INOUT(self->result->tiles[0]), CLSCHED_IN(parts),
                                            CLSCHED_ULONG(blocks), CLSCHED_INT(delivery->tile > 0))));
    clsched_buffer_release(parts);
    return error;
}

static enum dtype scalar_for(const struct budgets *budgets, enum builtin builtin, enum dtype element)
{
    if (builtin != SUM)
        return builtin == BUILTINS ? map_computed_dtype(element) : element;
    if (DTYPES[element].kind != 'f')
        return DTYPES[element].kind == 'i' ? DTYPE_INT64 : DTYPE_UINT64;
    return budgets->fp64 ? DTYPE_FLOAT64 : element;
}

struct error *array_reduce(struct work *work, struct array *array, const char *rule, struct array **result)
{
    enum dtype element = array->layout.dtype, scalar = scalar_for(work->budgets, builtin_of(rule), element);
    struct reducer reducer = {.group = budgets_sharers(work->budgets)};
    *result = NULL;
    struct error *error = find_kernel(work, rule, element, scalar, "reduce_blocks", &reducer.blocks);
    if (error || (error = find_kernel(work, rule, scalar, scalar, "reduce_into", &reducer.total)) ||
        (error = array_new_whole(work, &(struct layout){scalar, 1, {1}}, true, result)))
        return error;
    reducer.sink = sink_new(work, array, reduce_tile);
    reducer.sink.on_device = true;
    reducer.sink.spare = parts_bytes;
    reducer.result = *result;
    if ((error = sweep_now(work, &reducer.sink))) {
        array_release(*result);
        *result = NULL;
    }
    return error;
}

static struct region same_region(const struct array *array, int input, const struct request *request)
{
    (void)array, (void)input;
    return request->region;
}

static struct error *combine_make(const struct array *array, struct work *work, const struct request *request,
                                  clsched_buffer *const *inputs, clsched_buffer **result)
{
    enum { GROUP = 256 };
    size_t count = region_count(&array->layout, &request->region);
    return work_submit(work, CLSCHED_TASK(.kernel = array->state, .global = {round_up(count, GROUP)},
                                          .local = {GROUP}, .name = "reduce",
                                          .devices = budgets_selector(work->budgets, request->devices,
                                                                      array->layout.dtype == DTYPE_FLOAT64),
                                          CLSCHED_ARGS(CLSCHED_OUT(*result), CLSCHED_IN(inputs[0]),
                                                       CLSCHED_IN(inputs[1]), CLSCHED_ULONG(count))));
}

struct error *array_combine(struct work *work, struct array *const pair[2], const char *rule,
                            struct array **result)
{
    static const struct method COMBINE = {same_region, .make = combine_make};
    const struct layout *layout = &pair[0]->layout;
    *result = NULL;
    struct layout_text texts[] = {layout_text(layout), layout_text(&pair[1]->layout)};
    if (strcmp(texts[0].text, texts[1].text) != 0)
        return error_new(CLSCHED_INVALID, "the arrays must be alike, but one is %s and another %s",
                         texts[0].text, texts[1].text);
    if (builtin_of(rule) == BUILTINS)
        return array_map(work, &(struct map){rule, 2, NAMES, pair, &layout->dtype}, result);
    clsched_kernel *kernel = NULL;
    struct error *error = find_kernel(work, rule, layout->dtype, layout->dtype, "combine_pairs", &kernel);
    return error ? error
                 : array_new_lazy(work, layout, &(struct lazy){&COMBINE, kernel, true, 0, 2, pair}, result);
}
