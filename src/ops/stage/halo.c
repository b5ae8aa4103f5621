#include "ops/stage/halo.h"

#include "base/text.h"
#include "base/util.h"

#include <stdlib.h>

extern const char CL_HALO[];

const char *const HALO_EDGES[] = {"nearest", "zero", "periodic", "mirror", NULL};

static const char AXES[] = "xyz";

void halo_set_widths(struct halo *halo, const struct layout *layout, const struct value *widths)
{
    for (int axis = 0; axis < 3; axis++) {
        int given = widths->count == 1 ? 0 : widths->count - 1 - axis;
        halo->interior[axis] = layout_length(layout, AXES[axis]);
        halo->width[axis] =
            given >= 0 && layout_axis(layout, AXES[axis]) >= 0 ? (size_t)widths->integers[given] : 0;
    }
}

bool halo_surrounds(const struct halo *halo, const struct layout *layout)
{
    for (int axis = 0; axis < 3; axis++)
        if (layout_length(layout, AXES[axis]) != halo->interior[axis] ||
            (halo->width[axis] && layout_axis(layout, AXES[axis]) < 0))
            return false;
    return halo->width[0] || halo->width[1] || halo->width[2];
}

struct layout halo_widened(const struct halo *halo, const struct layout *layout)
{
    struct layout wide = *layout;
    for (int axis = 0; axis < 3; axis++)
        if (halo->width[axis])
            wide.shape[layout_axis(layout, AXES[axis])] += 2 * halo->width[axis];
    return wide;
}

/* `layout` is without the halo, which `to` has if `adding`, and else `from`. */
static struct error *submit_shift(struct op_call *call, const struct halo *halo, const struct layout *layout,
                                  bool adding, clsched_buffer *to, clsched_buffer *from)
{
    int64_t to_shape[4] = {0}, from_shape[4] = {0}, offset[4] = {0};
    size_t volumes = layout_count(layout);
    for (int axis = 0; axis < 3; axis++) {
        int64_t width = (int64_t)halo->width[axis], length = (int64_t)halo->interior[axis];
        to_shape[axis] = length + (adding ? 2 * width : 0);
        from_shape[axis] = length + (adding ? 0 : 2 * width);
        offset[axis] = adding ? -width : width;
        volumes /= halo->interior[axis];
    }
    enum dtype bits = DTYPE_UINT8;
    dtype_from_kind('u', DTYPES[layout->dtype].size, &bits);
    char *source = text_format("#define ELEMENT %s\n%s", DTYPES[bits].opencl, CL_HALO);
    if (!source)
        return error_no_memory();
    clsched_kernel *kernel = clsched_kernel_from_source(call->run->s, source, "shift");
    free(source);
    return op_submit(call, CLSCHED_TASK(.kernel = kernel, .name = call->name, .devices = halo->devices,
                                        .global = {(size_t)to_shape[0], (size_t)to_shape[1],
                                                   (size_t)to_shape[2] * volumes},
                                        CLSCHED_ARGS(CLSCHED_OUT(to), CLSCHED_IN(from),
                                                     CLSCHED_STRUCT(to_shape), CLSCHED_STRUCT(from_shape),
                                                     CLSCHED_STRUCT(offset), CLSCHED_INT(halo->edge))));
}

static struct error *widen(struct op_call *call, const struct halo *halo, const struct stage_arg *arg, int i,
                           struct binding *wide)
{
    struct layout layout = stage_layout(call, arg);
    if (!halo_surrounds(halo, &layout))
        return NULL;
    struct layout widened = halo_widened(halo, &layout);
    if (!stage_is_array(arg)) {
        stage_extents(&widened, wide->vectors[i]);
        for (int axis = 0; arg->role == ROLE_ORIGIN && axis < STAGE_EXTENTS; axis++)
            wide->vectors[i][axis] = axis < 3 ? -(int64_t)halo->width[axis] : 0;
        wide->args[i] = CLSCHED_STRUCT(wide->vectors[i]);
        return NULL;
    }
    clsched_buffer *plain = wide->args[i].as.buffer;
    wide->args[i].as.buffer = wide->owned[i] = clsched_buffer_new(call->run->s, layout_bytes(&widened), NULL);
    if (!wide->owned[i])
        return error_no_memory();
    return arg->role == ROLE_OUT ? NULL : submit_shift(call, halo, &layout, true, wide->owned[i], plain);
}

struct error *halo_add(struct op_call *call, const struct halo *halo, const struct value *args,
                       const struct binding *plain, struct binding *wide)
{
    struct error *error = NULL;
    for (wide->count = 0; wide->count < plain->count && !error; wide->count++) {
        int i = wide->count;
        wide->args[i] = plain->args[i];
        wide->owned[i] = NULL;
        if (args->args[i].role != ROLE_VALUE)
            error = widen(call, halo, &args->args[i], i, wide);
    }
    return error;
}

struct error *halo_remove(struct op_call *call, const struct halo *halo, const struct value *args,
                          const struct binding *plain, const struct binding *wide)
{
    struct error *error = NULL;
    for (int i = 0; i < wide->count && !error; i++) {
        /* Nobody reads an `out` other than the result. */
        if (!wide->owned[i] || !stage_writes(&args->args[i]) || plain->owned[i])
            continue;
        struct layout layout = stage_layout(call, &args->args[i]);
        error = submit_shift(call, halo, &layout, false, plain->args[i].as.buffer, wide->owned[i]);
    }
    return error;
}
