#include "array/convert.h"
#include "array/crew.h"
#include "base/util.h"
#include "ops/tiles.h"

enum { SHAPE, DTYPE, VALUE };

static const struct param PARAMS[] = {
    [SHAPE] = {"shape", PARAM_INTEGERS, .required = true, .least = 1, .most = 1e15,
               .help = "the length of each axis; the last is x"},
    [DTYPE] = {"dtype", PARAM_DTYPE, .fallback = "float32", .help = "the type of the elements"},
    [VALUE] = {"value", PARAM_NUMBER, .fallback = "0", .help = "the value of every element"},
    {NULL},
};

/* Returns false if the value does not fit. */
static bool element_of(const struct value *values, union element *element)
{
    *element = (union element){.as_uint64_t = 0};
    return element_from_text((enum dtype)values[DTYPE].integer, values[VALUE].text, values[VALUE].number,
                             element);
}

static struct error *fill_check(const struct op_call *call, int *param)
{
    union element element;
    *param = VALUE;
    if (element_of(call->values, &element))
        return NULL;
    return error_new(CLSCHED_INVALID, "the value %s does not fit %s", call->values[VALUE].text,
                     DTYPES[call->values[DTYPE].integer].name);
}

static struct error *fill_describe(struct op_call *call, struct layout *result)
{
    const struct value *given = &call->values[SHAPE];
    size_t shape[MAX_RANK];
    for (int axis = 0; axis < given->count; axis++)
        shape[axis] = (size_t)given->integers[axis];
    *result = layout_plain((enum dtype)call->values[DTYPE].integer, given->count, shape);
    if (layout_bytes(result) == SIZE_MAX)
        return error_new(CLSCHED_INVALID, "%s is too large for any machine", layout_text(result).text);
    return NULL;
}

static size_t parts_of(const struct tile *tile)
{
    return crew_parts(region_bytes(&tile->layout, &tile->region));
}

static struct error *fill_part(void *user, size_t part, size_t member)
{
    (void)member;
    const struct tile *tile = user;
    size_t share = divide_up(tile->count, parts_of(tile)), end = MIN((part + 1) * share, tile->count);
    void *data = tile->data;
    union element element;
    element_of(tile->call->values, &element);
#define FILL(name, type)                                                                                     \
    if (tile->layout.dtype == (name))                                                                        \
        for (size_t i = part * share; i < end; i++)                                                          \
            ((type *)data)[i] = element.as_##type;
    DTYPE_EACH(FILL)
#undef FILL
    return NULL;
}

static struct error *fill_tile(const struct tile *tile)
{
    return crew_run(tile->task, &(struct crew_work){"fill", fill_part, (void *)tile, parts_of(tile)});
}

static struct error *fill_submit(struct op_call *call)
{
    union element element;
    element_of(call->values, &element);
    /* A new array is zeros already, and those take no memory and no upload. */
    return op_produce(call, &(struct tile_source){"fill", element.as_uint64_t ? fill_tile : NULL});
}

const struct op OP_FILL = {
    .name = "fill",
    .help = "Makes a constant array.",
    .params = PARAMS,
    .check = fill_check,
    .describe = fill_describe,
    .submit = fill_submit,
};
