#include "array/stencil.h"

#include "array/keep.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

extern const char CL_HALO[];

enum { NEAREST, ZERO, PERIODIC, MIRROR };
const char *const STENCIL_EDGES[] = {"nearest", "zero", "periodic", "mirror", NULL};

const clsched_arg_kind ELEMENT_KINDS[DTYPE_COUNT] = {
    [DTYPE_UINT8] = CLSCHED_ARG_UCHAR,   [DTYPE_INT8] = CLSCHED_ARG_CHAR,
    [DTYPE_UINT16] = CLSCHED_ARG_USHORT, [DTYPE_INT16] = CLSCHED_ARG_SHORT,
    [DTYPE_UINT32] = CLSCHED_ARG_UINT,   [DTYPE_INT32] = CLSCHED_ARG_INT,
    [DTYPE_UINT64] = CLSCHED_ARG_ULONG,  [DTYPE_INT64] = CLSCHED_ARG_LONG,
    [DTYPE_FLOAT32] = CLSCHED_ARG_FLOAT, [DTYPE_FLOAT64] = CLSCHED_ARG_DOUBLE,
};

/* Elements of a row for each work-group of cl/halo.cl, and its size on a GPU. */
enum { SHIFT_RUN = 4096, SHIFT_GROUP = 64 };

static const char AXES[] = "xyz";

/* Some of x, y and z. A start is negative in the halo. */
struct box {
    int64_t start[4], shape[4];
};

struct slot {
    struct stencil_arg arg;
    bool is_cut;
    int input;            /* of the lazy arrays, or -1 */
    clsched_buffer *left; /* what the last run wrote here, until this argument's result takes it */
};

/* Shared by the results. */
struct shared {
    atomic_int references;
    struct stencil stencil;
    size_t lengths[3];
    int result_count;
    struct box last; /* the core of the last run */
    struct slot slots[];
};

struct result {
    struct shared *shared;
    int slot;
};

void layout_extents(const struct layout *layout, int64_t extents[STENCIL_EXTENTS])
{
    for (int i = 0; i < STENCIL_EXTENTS; i++)
        extents[i] = 1;
    for (int i = 0; i < (*layout->axes ? MAX_RANK : layout->rank); i++)
        extents[i] = (int64_t)(*layout->axes ? layout_length(layout, "xyzct"[i])
                                             : layout->shape[layout->rank - 1 - i]);
}

static struct box core_of(const struct array *array, const struct region *region)
{
    const struct result *result = array->state;
    struct box core = {0};
    for (int i = 0; i < 3; i++) {
        int axis = result->shared->slots[result->slot].is_cut ? layout_axis(&array->layout, AXES[i]) : -1;
        core.start[i] = axis < 0 ? 0 : (int64_t)region->start[axis];
        core.shape[i] = (int64_t)(axis < 0 ? result->shared->lengths[i] : region->shape[axis]);
    }
    return core;
}

static struct box with_halo(const struct shared *shared, struct box box)
{
    for (int i = 0; i < 3; i++) {
        box.start[i] -= (int64_t)shared->stencil.halo[i];
        box.shape[i] += 2 * (int64_t)shared->stencil.halo[i];
    }
    return box;
}

/* The part of the array that fills a box with its halo. A periodic one may reach beyond the array. */
static struct box source_of(const struct shared *shared, struct box wide)
{
    for (int i = 0; i < 3; i++) {
        int64_t length = (int64_t)shared->lengths[i], end = wide.start[i] + wide.shape[i];
        if (shared->stencil.edge == PERIODIC && wide.shape[i] <= length)
            continue;
        wide.start[i] = shared->stencil.edge == PERIODIC ? 0 : MAX(wide.start[i], 0);
        wide.shape[i] = (shared->stencil.edge == PERIODIC ? length : MIN(end, length)) - wide.start[i];
    }
    return wide;
}

static struct region region_of(const struct shared *shared, const struct slot *slot, const struct box *box)
{
    struct region region = layout_whole(&slot->arg.layout);
    for (int i = 0; i < 3 && slot->is_cut; i++) {
        int axis = layout_axis(&slot->arg.layout, AXES[i]);
        int64_t length = (int64_t)shared->lengths[i];
        if (axis >= 0) {
            region.start[axis] = (size_t)((box->start[i] % length + length) % length);
            region.shape[axis] = (size_t)box->shape[i];
        }
    }
    return region;
}

static size_t bytes_of(const struct shared *shared, const struct slot *slot, const struct box *box)
{
    struct region region = region_of(shared, slot, box);
    return region_bytes(&slot->arg.layout, &region);
}

static struct region stencil_needs(const struct array *array, int input, const struct request *request)
{
    const struct shared *shared = ((const struct result *)array->state)->shared;
    const struct slot *slot = shared->slots;
    while (slot->input != input)
        slot++;
    struct box source = source_of(shared, with_halo(shared, core_of(array, &request->region)));
    return region_of(shared, slot, &source);
}

/* The kernel has all its arrays with their halos. The copies before and after it need at most one more. */
static struct room stencil_spare(const struct array *array, const struct request *request)
{
    const struct shared *shared = ((const struct result *)array->state)->shared;
    struct box wide = with_halo(shared, core_of(array, &request->region));
    struct room all = {0};
    for (const struct slot *slot = shared->slots; slot < shared->slots + shared->stencil.count; slot++) {
        size_t bytes = slot->arg.role <= ROLE_OUT ? bytes_of(shared, slot, &wide) : 0;
        all = (struct room){saturating_add(all.total, bytes), MAX(all.largest, bytes)};
    }
    size_t counted = region_bytes(&array->layout, &request->region);
    for (int i = 0; i < array->input_count; i++) {
        struct region region = stencil_needs(array, i, request);
        counted += region_bytes(&array->inputs[i]->layout, &region);
    }
    all.total = MAX(all.total, saturating_add(all.largest, all.largest));
    all.total -= MIN(counted, all.total);
    return all;
}

/* One run of the kernel. */
struct run {
    struct work *work;
    struct shared *shared;
    const char *devices;
    struct box core, wide, source;
    clsched_arg args[STENCIL_MOST_ARGS];
    clsched_buffer *buffers[STENCIL_MOST_ARGS];
    int64_t vectors[STENCIL_MOST_ARGS][STENCIL_EXTENTS];
};

/* Makes a buffer that holds `to`, from one that holds `from`. What lies outside that is the edge. */
static struct error *reframe(const struct run *run, const struct slot *slot, const struct box *from,
                             clsched_buffer *input, const struct box *to, clsched_buffer **output)
{
    size_t size = DTYPES[slot->arg.layout.dtype].size, bytes = bytes_of(run->shared, slot, to);
    int64_t offset[4] = {0}, to_shape[4] = {(int64_t)(bytes / size), 1, 1},
            from_shape[4] = {to_shape[0], 1, 1};
    for (int i = 0; i < 3 && slot->is_cut; i++) {
        offset[i] = to->start[i] - from->start[i];
        to_shape[i] = to->shape[i];
        from_shape[i] = from->shape[i];
    }
    enum dtype bits = DTYPE_UINT8;
    dtype_from_kind('u', size, &bits);
    char *source = text_format("#define ELEMENT %s\n%s", DTYPES[bits].opencl, CL_HALO);
    clsched_kernel *kernel = source ? clsched_kernel_from_source(run->work->s, source, "shift") : NULL;
    free(source);
    struct error *error = kernel ? work_buffer(run->work, bytes, output) : error_no_memory();
    size_t width = (size_t)to_shape[0], height = (size_t)to_shape[1];
    size_t group = MIN(budgets_sharers(run->work->budgets), SHIFT_GROUP);
    return error ? error
                 : work_submit(run->work,
                               CLSCHED_TASK(.kernel = kernel, .name = run->shared->stencil.name,
                                            .devices = run->devices,
                                            .global = {divide_up(width, SHIFT_RUN) * group, height,
                                                       bytes / size / width / height},
                                            .local = {group, 1, 1},
                                            CLSCHED_ARGS(CLSCHED_OUT(*output), CLSCHED_IN(input),
                                                         CLSCHED_STRUCT(to_shape), CLSCHED_STRUCT(from_shape),
                                                         CLSCHED_STRUCT(offset),
                                                         CLSCHED_INT(run->shared->stencil.edge),
                                                         CLSCHED_LONG(SHIFT_RUN))));
}

static bool same_box(const struct box *a, const struct box *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static struct error *bind(struct run *run, int i, clsched_buffer *const *inputs)
{
    const struct slot *slot = &run->shared->slots[i];
    enum role role = slot->arg.role;
    struct error *error = NULL;
    if (role == ROLE_OUT)
        error = work_buffer(run->work, bytes_of(run->shared, slot, &run->wide), &run->buffers[i]);
    else if (role == ROLE_IN && (!slot->is_cut || same_box(&run->source, &run->wide)))
        run->buffers[i] = clsched_buffer_retain(inputs[slot->input]);
    else if (role <= ROLE_INOUT)
        error = reframe(run, slot, &run->source, inputs[slot->input], &run->wide, &run->buffers[i]);
    else if (role == ROLE_SHAPE)
        layout_extents(&slot->arg.layout, run->vectors[i]);
    for (int axis = 0; axis < 3 && slot->is_cut; axis++)
        run->vectors[i][axis] = role == ROLE_SHAPE ? run->wide.shape[axis] : run->wide.start[axis];
    /* A new buffer is zeros, and an `out` is to start with them. */
    run->args[i] = role == ROLE_VALUE  ? slot->arg.value
                   : role == ROLE_IN   ? CLSCHED_IN(run->buffers[i])
                   : role_writes(role) ? CLSCHED_INOUT(run->buffers[i])
                                       : CLSCHED_STRUCT(run->vectors[i]);
    return error;
}

static struct error *run_kernel(struct run *run, clsched_buffer *const *inputs)
{
    const struct stencil *stencil = &run->shared->stencil;
    clsched_task task = {stencil->kernel, .args = run->args, .arg_count = stencil->count,
                         .name = stencil->name, .devices = run->devices};
    for (int i = 0; i < 3; i++) {
        task.local[i] = stencil->local[i];
        task.global[i] = round_up((size_t)run->wide.shape[i], MAX(stencil->local[i], 1));
    }
    struct error *error = NULL;
    for (int i = 0; i < stencil->count && !error; i++)
        error = bind(run, i, inputs);
    return error ? error : work_submit_untrusted(run->work, &task);
}

static struct error *take_core(const struct run *run, int i, clsched_buffer **core)
{
    const struct slot *slot = &run->shared->slots[i];
    clsched_buffer_release(*core);
    *core = NULL;
    if (slot->is_cut && !same_box(&run->core, &run->wide))
        return reframe(run, slot, &run->wide, run->buffers[i], &run->core, core);
    *core = clsched_buffer_retain(run->buffers[i]);
    return NULL;
}

static struct error *stencil_make(const struct array *array, struct work *work, const struct request *request,
                                  clsched_buffer *const *inputs, clsched_buffer **result)
{
    const struct result *self = array->state;
    struct shared *shared = self->shared;
    struct slot *own = &shared->slots[self->slot];
    struct run run = {work, shared, shared->stencil.devices ? shared->stencil.devices : request->devices,
                      core_of(array, &request->region)};
    if (own->left && same_box(&shared->last, &run.core)) {
        clsched_buffer_release(*result);
        *result = own->left;
        own->left = NULL;
        return NULL;
    }
    run.wide = with_halo(shared, run.core);
    run.source = source_of(shared, run.wide);
    if (shared->result_count > 1) {
        shared->last = run.core;
        clsched_buffer_release(own->left);
        own->left = NULL;
    }
    struct error *error = run_kernel(&run, inputs);
    for (int i = 0; i < shared->stencil.count; i++) {
        if (!error && shared->slots[i].arg.result)
            error = take_core(&run, i, i == self->slot ? result : &shared->slots[i].left);
        clsched_buffer_release(run.buffers[i]);
    }
    return error;
}

static void shared_release(struct shared *shared)
{
    if (atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    for (struct slot *slot = shared->slots; slot < shared->slots + shared->stencil.count; slot++) {
        clsched_buffer_release(slot->left);
        if (slot->arg.value.kind == CLSCHED_ARG_BYTES)
            free((void *)slot->arg.value.as.bytes);
    }
    free((char *)shared->stencil.name);
    free((char *)shared->stencil.devices);
    free(shared);
}

static void result_free(void *state)
{
    shared_release(((struct result *)state)->shared);
    free(state);
}

static bool is_cut(const struct shared *shared, const struct layout *layout)
{
    for (int i = 0; i < 3; i++)
        if (layout_length(layout, AXES[i]) != shared->lengths[i] ||
            (shared->stencil.halo[i] && layout_axis(layout, AXES[i]) < 0))
            return false;
    return *layout->axes;
}

/* Sets `*copied` to false when there is no memory. */
static void *copy_of(const void *bytes, size_t size, bool *copied)
{
    void *copy = bytes ? malloc(size) : NULL;
    *copied &= copy || !bytes;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static bool shared_fill(struct shared *shared, const struct stencil *stencil, const struct layout *tiled)
{
    bool copied = true;
    *shared = (struct shared){1, *stencil};
    shared->stencil.args = NULL;
    shared->stencil.name = copy_of(stencil->name, stencil->name ? strlen(stencil->name) + 1 : 0, &copied);
    shared->stencil.devices =
        copy_of(stencil->devices, stencil->devices ? strlen(stencil->devices) + 1 : 0, &copied);
    for (int i = 0; i < 3; i++) {
        shared->lengths[i] = layout_length(tiled, AXES[i]);
        shared->stencil.halo[i] = layout_axis(tiled, AXES[i]) < 0 ? 0 : stencil->halo[i];
    }
    for (int i = 0, inputs = 0; i < stencil->count; i++) {
        struct slot *slot = &shared->slots[i];
        *slot = (struct slot){stencil->args[i], .input = stencil->args[i].role <= ROLE_INOUT ? inputs++ : -1};
        slot->is_cut = slot->arg.role != ROLE_VALUE && is_cut(shared, &slot->arg.layout);
        if (slot->arg.value.kind == CLSCHED_ARG_BYTES)
            slot->arg.value.as.bytes = copy_of(slot->arg.value.as.bytes, slot->arg.value.size, &copied);
        shared->result_count += slot->arg.result != NULL;
    }
    return copied;
}

static size_t widest_halo(const struct shared *shared)
{
    const size_t *halo = shared->stencil.halo;
    return MAX(MAX(halo[0], halo[1]), halo[2]);
}

static struct error *result_new(struct work *work, struct shared *shared, int i)
{
    static const struct method STENCIL = {stencil_needs, stencil_spare, .make = stencil_make,
                                          .free = result_free, .whole_units = true};
    const struct stencil_arg *arg = &shared->slots[i].arg;
    struct array *inputs[STENCIL_MOST_ARGS];
    struct lazy lazy = {&STENCIL,
                        malloc(sizeof(struct result)),
                        true,
                        widest_halo(shared),
                        0,
                        inputs,
                        shared->stencil.edge == PERIODIC && widest_halo(shared)};
    if (!lazy.state)
        return error_no_memory();
    *(struct result *)lazy.state = (struct result){shared, i};
    shared->references++;
    bool is_tiled = true;
    for (const struct slot *slot = shared->slots; slot < shared->slots + shared->stencil.count; slot++) {
        is_tiled &= slot->is_cut || !role_writes(slot->arg.role);
        if (slot->input >= 0)
            inputs[lazy.input_count++] = slot->arg.array;
    }
    struct error *error = array_new_lazy(work, &arg->layout, &lazy, arg->result);
    for (int axis = 0; axis < arg->layout.rank && !error; axis++)
        if (!is_tiled || !strchr(AXES, arg->layout.axes[axis]))
            (*arg->result)->unit[axis] = arg->layout.shape[axis];
    return error;
}

struct error *array_stencil(struct work *work, const struct stencil *stencil)
{
    const struct stencil_arg *first = stencil->args;
    while (!role_writes(first->role))
        first++;
    if (!*first->layout.axes)
        return error_new(CLSCHED_FAILED, "a halo needs axes with names; give them with `axes`");
    struct shared *shared = malloc(sizeof *shared + (size_t)stencil->count * sizeof *shared->slots);
    if (!shared)
        return error_no_memory();
    struct error *error = shared_fill(shared, stencil, &first->layout) ? NULL : error_no_memory();
    int held = 0;
    for (; held < stencil->count && !error; held++) {
        struct array **input = &shared->slots[held].arg.array;
        if (array_retain(*input) && array_ends_a_chain(*input, work->budgets, widest_halo(shared)))
            error = array_keep(work, input);
    }
    for (int i = 0; i < stencil->count && !error; i++)
        if (stencil->args[i].result)
            error = result_new(work, shared, i);
    while (held > 0)
        array_release(shared->slots[--held].arg.array);
    shared_release(shared);
    return error;
}
