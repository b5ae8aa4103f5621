/* Plans of the fused engine: making one that works, and launching its passes. */
#include "base/text.h"
#include "base/util.h"
#include "ops/fft/design.h"

#include <stdlib.h>
#include <string.h>

enum { FORWARD, BACKWARD };

struct fused_plan {
    struct fused_design design;
    struct kernels kernels[3];
    cl_mem twiddles[3];
};

static void fused_destroy(void *state)
{
    struct fused_plan *plan = state;
    for (int axis = 0; axis < 3; axis++) {
        kernels_release(&plan->kernels[axis]);
        mem_release(plan->twiddles[axis]);
    }
    free(plan);
}

static const struct fft_engine FUSED_ENGINE = {"fused", .destroy = fused_destroy};

struct attempt {
    struct fft_trial trial;
    struct fused_design design;
    char *sources[3];
};

static struct error *build_axis(clsched_call *call, struct fused_plan *plan, int axis, const char *source)
{
    static const char *const ROWS[] = {"rows", NULL}, *const FILTER[] = {"filter", NULL},
                             *const COLUMNS[] = {[FORWARD] = "forward", [BACKWARD] = "backward", NULL};
    size_t count;
    cl_float2 *twiddles = fused_twiddles(&plan->design, axis, &count);
    struct error *error = twiddles ? mem_from(call, twiddles, count * sizeof *twiddles, &plan->twiddles[axis])
                                   : error_no_memory();
    free(twiddles);
    const char *const *names = axis == 2                                    ? ROWS
                               : axis == filter_axis(&plan->design.request) ? FILTER
                                                                            : COLUMNS;
    return error ? error : kernels_build(&plan->kernels[axis], call, SOURCES(source), "", names);
}

static struct error *create(clsched_call *call, const struct fft_trial *trial, struct fft_plan *plan)
{
    const struct attempt *attempt = CONTAINER_OF(trial, struct attempt, trial);
    struct fused_plan *state = plan->state = calloc(1, sizeof *state);
    if (!state)
        return error_no_memory();
    state->design = attempt->design;
    struct error *error = NULL;
    for (int axis = 0; axis < 3 && !error; axis++)
        error = has_pass(&state->design, axis) ? build_axis(call, state, axis, attempt->sources[axis]) : NULL;
    return error;
}

const struct fused_request *fused_plan_request(const struct fft_plan *plan)
{
    return &((const struct fused_plan *)plan->state)->design.request;
}

static struct error *try_limits(clsched_call *call, const struct fused_request *request,
                                const struct fused_limits *limits, cl_mem work, cl_mem object,
                                struct fft_plan *plan)
{
    struct attempt attempt = {{work, object, create, fused_prove}};
    if (!fused_design(request, limits, &attempt.design))
        return error_new(CLSCHED_DRIVER, "the device has too little local memory for the fused engine");
    cl_uint lanes = (cl_uint)attempt.design.lanes, rows = lanes * (cl_uint)attempt.design.axes[2].width;
    plan->cells = fft_plain_cells(&request->grid);
    plan->cells.rows = rows;
    plan->cells.apart = (cl_uint)attempt.design.axes[0].across;
    plan->cells.row_step = lanes > 1 ? 1 : 2;
    plan->cells.half_step = lanes;
    char **sources = attempt.sources;
    bool written = true;
    for (int axis = 0; axis < 3; axis++) {
        sources[axis] = has_pass(&attempt.design, axis) ? fused_source(&attempt.design, axis) : strdup("");
        written &= sources[axis] != NULL;
    }
    char *all = written ? text_format("%s%s%s", sources[0], sources[1], sources[2]) : NULL;
    struct error *error = all ? fft_try(call, &attempt.trial, all, plan) : error_no_memory();
    for (int axis = 0; axis < 3; axis++)
        free(sources[axis]);
    free(all);
    return error;
}

struct error *fused_plan_within(const struct fused_limits *limits, int count, clsched_call *call,
                                const struct fused_request *request, cl_mem work, cl_mem object,
                                struct fft_plan **plan)
{
    if (!(*plan = malloc(sizeof **plan)))
        return error_no_memory();
    struct error *first = NULL;
    for (int i = 0; i < count && !fft_plan_lacks_memory(first); i++) {
        **plan = (struct fft_plan){&FUSED_ENGINE, request->grid, .attempt = i};
        if (fft_plan_is_taken(try_limits(call, request, &limits[i], work, object, *plan), &first))
            return NULL;
    }
    return fft_plan_give_up(first, plan);
}

/* The second design shares little with the first, so that it escapes a compiler's fault or a hidden limit. */
struct error *fused_plan_new(clsched_call *call, const struct fused_request *request, cl_mem work,
                             cl_mem object, struct fft_plan **plan)
{
    cl_device_id device = clsched_call_device(call);
    cl_ulong local = 0;
    size_t threads = 1;
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local, &local, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads, NULL);
    /* NVIDIA's driver takes a few bytes of local memory for itself. */
    size_t usable = local - MIN(local, 64);
    struct fused_limits limits[] = {{MIN(threads, 256), usable, 24, 12 * MIB}, {MIN(threads, 64), usable, 8}};
    if (!fft_has_local_memory(device))
        limits[0] = (struct fused_limits){.threads = 1, .radix = 24};
    return fused_plan_within(limits, COUNT_OF(limits), call, request, work, object, plan);
}

#define PASS(call, plan, axis, kernel, groups, planes, work, ...)                                            \
    LAUNCH_GROUPS(call, (plan)->kernels[axis].at[kernel], (size_t)(plan)->design.axes[axis].threads, groups, \
                  planes, ARG(work), ARG((plan)->twiddles[axis]), __VA_ARGS__)

static size_t strips_of(const struct fused_design *design)
{
    return design->request.grid.n[2] / 2 / (size_t)design->columns;
}

/* The y passes move whole bundles, since the pass along x works on them. */
static cl_uint rows_of(struct fused_extent extent)
{
    return (cl_uint)round_up(extent.rows, FUSED_ROWS);
}

struct error *fused_planes(clsched_call *call, const struct fft_plan *plan, cl_mem work,
                           struct fused_extent extent, const struct fused_operands *operands)
{
    const struct fused_plan *self = plan->state;
    bool has_y = has_pass(&self->design, 0) && has_pass(&self->design, 1);
    size_t strips = strips_of(&self->design);
    cl_uint rows = plan->cells.apart ? (cl_uint)plan->grid.n[1] : rows_of(extent);
    struct error *error = NULL;
    if (has_y && operands->settings.step != FUSED_LOAD)
        error = PASS(call, self, 1, BACKWARD, strips, extent.planes, work, ARG(rows));
    if (!error)
        error = PASS(call, self, 2, 0, rows / plan->cells.rows, extent.planes, work, ARG(operands->settings),
                     ARG(operands->object), ARG(operands->previous), ARG(operands->measured),
                     ARG(operands->weights), ARG(operands->survey));
    if (!error && has_y && operands->settings.step != FUSED_STORE)
        error = PASS(call, self, 1, FORWARD, strips, extent.planes, work, ARG(rows));
    return error;
}

struct error *fused_filter(clsched_call *call, const struct fft_plan *plan, cl_mem work,
                           struct fused_extent present, struct fused_extent wanted, cl_mem psf, float sign)
{
    const struct fused_plan *self = plan->state;
    const struct fused_design *design = &self->design;
    int axis = filter_axis(&design->request);
    size_t columns = plan->grid.n[1] * plan->grid.n[2] / 2;
    size_t groups = axis ? strips_of(design) : columns / (size_t)(design->lanes * design->axes[0].width);
    cl_uint in = axis ? rows_of(present) : (cl_uint)present.planes;
    cl_uint out = axis ? rows_of(wanted) : (cl_uint)wanted.planes;
    return PASS(call, self, axis, 0, groups, axis ? wanted.planes : 1, work, ARG(in), ARG(out), ARG(psf),
                ARG(sign));
}

float fused_gain(const struct fused_request *request)
{
    const size_t *n = request->grid.n;
    return (float)((filter_axis(request) ? 1 : n[0]) * n[1] * n[2]) / 2;
}
