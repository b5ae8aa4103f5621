#include "ops/stage/args.h"

#include "base/util.h"

#include <string.h>

const clsched_arg_kind ELEMENT_KINDS[DTYPE_COUNT] = {
    [DTYPE_UINT8] = CLSCHED_ARG_UCHAR,   [DTYPE_INT8] = CLSCHED_ARG_CHAR,
    [DTYPE_UINT16] = CLSCHED_ARG_USHORT, [DTYPE_INT16] = CLSCHED_ARG_SHORT,
    [DTYPE_UINT32] = CLSCHED_ARG_UINT,   [DTYPE_INT32] = CLSCHED_ARG_INT,
    [DTYPE_UINT64] = CLSCHED_ARG_ULONG,  [DTYPE_INT64] = CLSCHED_ARG_LONG,
    [DTYPE_FLOAT32] = CLSCHED_ARG_FLOAT, [DTYPE_FLOAT64] = CLSCHED_ARG_DOUBLE,
};

const struct stage_arg *stage_find(const struct value *args, enum stage_role role)
{
    for (int i = 0; i < args->count; i++)
        if (args->args[i].role == role)
            return &args->args[i];
    return NULL;
}

struct layout stage_layout(const struct op_call *call, const struct stage_arg *arg)
{
    struct layout layout = arg->input < 0 ? arg->layout : call->inputs[arg->input]->layout;
    if (arg->has_dtype)
        layout.dtype = arg->layout.dtype;
    return layout;
}

void stage_extents(const struct layout *layout, int64_t extents[STAGE_EXTENTS])
{
    for (int i = 0; i < STAGE_EXTENTS; i++)
        extents[i] = 1;
    for (int i = 0; i < (*layout->axes ? MAX_RANK : layout->rank); i++)
        extents[i] = (int64_t)(*layout->axes ? layout_length(layout, "xyzct"[i])
                                             : layout->shape[layout->rank - 1 - i]);
}

struct error *stage_check(const struct op_call *call, const struct value *args)
{
    const struct stage_arg *end = args->args + args->count;
    for (const struct stage_arg *changed = args->args; changed < end; changed++)
        for (const struct stage_arg *other = args->args; changed->role == ROLE_INOUT && other < end; other++)
            if (other != changed && other->role <= ROLE_INOUT &&
                strcmp(call->input_ids[other->input], call->input_ids[changed->input]) == 0)
                return error_new(CLSCHED_INVALID, "'%s' is changed in place, so it can be passed only once",
                                 call->input_ids[changed->input]);
    return NULL;
}

struct error *stage_describe(const struct op_call *call, const struct value *args, struct layout *result)
{
    const struct stage_arg *out = stage_find(args, ROLE_OUT);
    *result = out ? stage_layout(call, out) : (struct layout){0};
    if (saturating_add(layout_bytes(result), stage_spare_bytes(call, args)) == SIZE_MAX)
        return error_new(CLSCHED_INVALID, "an `out` is too large for any machine");
    return NULL;
}

size_t stage_spare_bytes(const struct op_call *call, const struct value *args)
{
    size_t bytes = 0;
    for (const struct stage_arg *arg = args->args; arg < args->args + args->count; arg++)
        if (arg->role == ROLE_OUT && arg != stage_find(args, ROLE_OUT)) {
            struct layout layout = stage_layout(call, arg);
            bytes = saturating_add(bytes, layout_bytes(&layout));
        }
    return bytes;
}

static struct error *bind_array(const struct op_call *call, const struct value *args, int i,
                                struct binding *binding)
{
    const struct stage_arg *arg = &args->args[i];
    clsched_buffer *buffer = NULL;
    if (arg->role == ROLE_OUT && arg != stage_find(args, ROLE_OUT)) {
        struct layout layout = stage_layout(call, arg);
        buffer = binding->owned[i] = clsched_buffer_new(call->run->s, layout_bytes(&layout), NULL);
    } else {
        struct error *error =
            op_whole(arg->role == ROLE_OUT ? call->result : call->inputs[arg->input], &buffer);
        if (error)
            return error;
    }
    /* A new buffer is zeros, and an `out` is to start with them. */
    binding->args[i] = stage_writes(arg) ? CLSCHED_INOUT(buffer) : CLSCHED_IN(buffer);
    return buffer ? NULL : error_no_memory();
}

struct error *stage_bind(const struct op_call *call, const struct value *args, struct binding *binding)
{
    struct error *error = NULL;
    for (binding->count = 0; binding->count < args->count && !error; binding->count++) {
        int i = binding->count;
        const struct stage_arg *arg = &args->args[i];
        binding->owned[i] = NULL;
        binding->args[i] = arg->role == ROLE_VALUE ? arg->plain : CLSCHED_STRUCT(binding->vectors[i]);
        if (stage_is_array(arg))
            error = bind_array(call, args, i, binding);
        else if (arg->role == ROLE_SHAPE)
            stage_extents(&call->inputs[arg->input]->layout, binding->vectors[i]);
        else
            memset(binding->vectors[i], 0, sizeof binding->vectors[i]);
    }
    return error;
}

void stage_unbind(struct binding *binding)
{
    for (int i = 0; i < binding->count; i++)
        clsched_buffer_release(binding->owned[i]);
}
