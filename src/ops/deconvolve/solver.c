/* Richardson-Lucy as one enqueue task: its resources, and its iterations in rounds. */
#include "ops/deconvolve/solver.h"
#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const char CL_GRID[], CL_RICHARDSON_LUCY[], CL_DECONVOLVE[];

/* The task's arguments. */
enum {
    PROBLEM,
    IMAGE,
    PSF,
    CENTRE,
    RESULT,
    WORK,
    OBJECT,
    PREVIOUS,
    TEMPORARY,
    MEASURED,
    SURVEYS,
    KERNELS,
    PLAN,
    OTF,
    WEIGHTS
};

static const char *const KERNEL_NAMES[] = {"survey_image", "survey_parts", "place_psf",   "box_sums", "begin",
                                           "cut_out",      "multiply",     "ratio",       "extend",   "fold",
                                           "update",       "place_image",  "cut_blurred", NULL};

/* A buffer on the device, and the plan that it was made with. */
struct table_by_plan {
    cl_mem mem;
    struct fft_plan plan;
};

static cl_mem mem_at(clsched_call *call, int arg)
{
    return clsched_call_size(call, arg) ? clsched_call_mem(call, arg) : NULL;
}

/* The plan decides the geometry, so this needs the kernels and the plan to be made. It leaves out the tables.
 */
static struct solver solver_of(clsched_call *call)
{
    const struct problem *problem = clsched_call_data(call, PROBLEM);
    const struct fft_plan *plan = clsched_call_resource(call, PLAN);
    return (struct solver){.call = call,
                           .problem = problem,
                           .kernels = clsched_call_resource(call, KERNELS),
                           .plan = plan,
                           .geometry = problem_geometry(problem, plan->cells),
                           .image = mem_at(call, IMAGE),
                           .psf = mem_at(call, PSF),
                           .centre = mem_at(call, CENTRE),
                           .result = mem_at(call, RESULT),
                           .work = mem_at(call, WORK),
                           .object = mem_at(call, OBJECT),
                           .previous = mem_at(call, PREVIOUS),
                           .temporary = mem_at(call, TEMPORARY),
                           .measured = mem_at(call, MEASURED),
                           .surveys = mem_at(call, SURVEYS)};
}

static const struct steps *steps_of(const struct solver *self)
{
    return self->problem->fused ? &WITH_FUSED_PASSES : &WITH_LIBRARY;
}

static int make_kernels(clsched_call *call, void *user, void **state)
{
    (void)user;
    const struct problem *problem = clsched_call_data(call, PROBLEM);
    const char *options =
        problem_fused_request(problem).short_pixels ? "-D MEASURED=ushort" : "-D MEASURED=float";
    return kernels_make(call, SOURCES(CL_GRID, CL_RICHARDSON_LUCY, CL_DECONVOLVE), problem->layout.dtype,
                        options, KERNEL_NAMES, state);
}

static int make_plan(clsched_call *call, void *user, void **state)
{
    (void)user;
    const struct problem *problem = clsched_call_data(call, PROBLEM);
    struct fft_plan *plan = NULL;
    struct fused_request fused = problem_fused_request(problem);
    struct error *error =
        problem->fused
            ? fused_plan_new(call, &fused, mem_at(call, WORK), mem_at(call, OBJECT), &plan)
            : fft_plan_new(call, &problem->fft, mem_at(call, WORK), mem_at(call, TEMPORARY), &plan);
    *state = plan;
    return error_to_call(call, error);
}

static void free_table(void *table)
{
    mem_release(((struct table_by_plan *)table)->mem);
    free(table);
}

static int make_table(clsched_call *call, int arg, struct error *(*fill)(const struct solver *, cl_mem),
                      void **state)
{
    struct solver self = solver_of(call);
    struct table_by_plan *table = *state = calloc(1, sizeof *table);
    if (!table)
        return error_to_call(call, error_no_memory());
    table->plan = *self.plan;
    struct error *error = mem_create(call, clsched_call_size(call, arg), &table->mem);
    if (!error)
        error = fill(&self, table->mem);
    if (error)
        free_table(table);
    return error_to_call(call, error);
}

static struct error *fill_otf(const struct solver *self, cl_mem otf)
{
    struct solver with_otf = *self;
    with_otf.otf = otf;
    return steps_of(self)->transform_psf(&with_otf);
}

/* A weight is the sum of the PSF over a box, taken one axis at a time. An FFT would bury the small ones. */
static struct error *fill_weights(const struct solver *self, cl_mem weights)
{
    if (self->problem->periodic)
        return CL_CALL(clEnqueueFillBuffer, clsched_call_queue(self->call), weights, &(float){1},
                       sizeof(float), 0, sizeof(float), 0, NULL, NULL);
    cl_mem stages[] = {self->psf, self->work, self->object, weights};
    cl_uint4 size = self->geometry.psf;
    struct error *error = NULL;
    for (cl_int axis = 0; axis < 3 && !error; axis++) {
        size.s[axis] = self->geometry.weights.s[axis];
        error = OVER(self, BOX_SUMS, size, ARG(stages[axis + 1]), ARG(stages[axis]), ARG(size), ARG(axis));
    }
    return error;
}

static int make_otf(clsched_call *call, void *user, void **state)
{
    (void)user;
    return make_table(call, OTF, fill_otf, state);
}

static int make_weights(clsched_call *call, void *user, void **state)
{
    (void)user;
    return make_table(call, WEIGHTS, fill_weights, state);
}

/* Each level goes behind the one before, and the last to index 0. */
static struct error *survey(const struct solver *self)
{
    const size_t *shape = self->problem->image;
    cl_ulong count = shape[0] * shape[1] * shape[2], from = 0, to = 1;
    struct error *error = NULL;
    for (int kernel = SURVEY_IMAGE; !error && to; kernel = SURVEY_PARTS) {
        cl_ulong parts = surveyors(count);
        cl_mem source = kernel == SURVEY_IMAGE ? self->image : self->surveys;
        to = parts == 1 ? 0 : to;
        error = LAUNCH(self->call, self->kernels->at[kernel], parts, 1, 1, ARG(self->surveys), ARG(to),
                       ARG(parts), ARG(source), ARG(from), ARG(count));
        from = to;
        to += to ? parts : 0;
        count = parts;
    }
    return error;
}

static size_t index_in_array(const struct problem *problem, size_t element)
{
    size_t whole[3], index = problem->first_element, stride = 1;
    spatial_shape(&problem->layout, whole);
    for (int axis = 2; axis >= 0; stride *= whole[axis], element /= problem->image[axis--])
        index += (problem->origin[axis] + element % problem->image[axis]) * stride;
    return index;
}

static struct error *check_finite(const struct solver *self)
{
    const struct layout *layout = &self->problem->layout;
    struct survey whole = {.first_bad = CL_ULONG_MAX};
    struct error *error = DTYPES[layout->dtype].kind == 'f'
                              ? mem_read(self->call, self->surveys, 0, sizeof whole, &whole)
                              : NULL;
    if (error || whole.first_bad == CL_ULONG_MAX)
        return error;
    return error_new(CLSCHED_FAILED, "the image holds a NaN or an infinity at %s",
                     layout_position_text(layout, index_in_array(self->problem, whole.first_bad)).text);
}

/* For the task itself, whose resources are all made. The first round also looks at the image. */
static struct error *prepare(clsched_call *call, struct solver *self)
{
    const struct table_by_plan *otf = clsched_call_resource(call, OTF);
    const struct table_by_plan *weights = clsched_call_resource(call, WEIGHTS);
    *self = solver_of(call);
    self->otf = otf->mem;
    self->weights = weights ? weights->mem : NULL;
    if (clsched_call_round(call))
        return NULL;
    if (otf->plan.attempt != self->plan->attempt)
        return error_new(CLSCHED_DRIVER, "an FFT plan that worked before has stopped working");
    self->problem->run->fft_engine = fft_plan_engine(self->plan);
    struct error *error = survey(self);
    return error ? error : check_finite(self);
}

static struct error *begin(const struct solver *self)
{
    cl_uint rows = MAX(self->plan->cells.rows, 1);
    const cl_uint *grid = self->plan->cells.size.s;
    cl_uint4 range = {{grid[0] / 2 * rows, grid[1] / rows, grid[2]}};
    struct error *error = OVER(self, BEGIN, range, ARG(self->object), ARG(self->previous),
                               ARG(self->measured), ARG(self->image), ARG(self->surveys));
    return error ? error : steps_of(self)->begin(self);
}

/* Of the prediction that iteration k starts from. */
static float momentum(const struct problem *problem, int k)
{
    return problem->accelerate && k > 1 && k < problem->iterations ? (float)(k - 1) / (float)(k + 2) : 0;
}

/* A round is a few tenths of a second: short enough to cancel, and long enough to keep a GPU busy while
 * its driver is held up, such as by pinning. */
static int iterations_per_round(const struct solver *self)
{
    cl_device_type type = CL_DEVICE_TYPE_CPU;
    clGetDeviceInfo(clsched_call_device(self->call), CL_DEVICE_TYPE, sizeof type, &type, NULL);
    size_t count = (type & CL_DEVICE_TYPE_GPU ? 16 * GIB : 256 * MIB) / fft_grid_bytes(&self->plan->grid);
    return (int)MIN(MAX(count, 1), 20);
}

static int run_round(clsched_call *call, void *user)
{
    (void)user;
    struct solver self;
    struct error *error = prepare(call, &self);
    const struct problem *problem = self.problem;
    int count = iterations_per_round(&self), k = count * clsched_call_round(call);
    if (!error && !k)
        error = begin(&self);
    for (; count > 0 && k < problem->iterations && !error; count--, k++)
        error = steps_of(&self)->iterate(&self, k ? problem->background : 0, momentum(problem, k + 1));
    if (!error && k < problem->iterations)
        return CLSCHED_AGAIN;
    if (!error)
        error = OVER(&self, CUT_OUT, self.geometry.core, ARG(self.result), ARG(self.object), ARG(self.centre),
                     ARG(self.surveys));
    return error_to_call(call, error);
}

static int convolve(clsched_call *call, void *user)
{
    (void)user;
    struct solver self;
    struct error *error = prepare(call, &self);
    return error_to_call(call, error ? error : steps_of(&self)->convolve(&self));
}

/* Each names all that its resource depends on. */
struct keys {
    char kernels[32], plan[192], otf[224], weights[128];
};

static void write_keys(const struct problem *problem, uint64_t psf, struct keys *keys)
{
    const size_t *first = problem->fft.grids[0].n;
    struct fused_request fused = problem_fused_request(problem);
    struct geometry geometry = problem_geometry(problem, fft_plain_cells(problem->fft.grids));
    const cl_uint *table = geometry.weights.s, *image = geometry.image.s, *skipped = geometry.skipped.s;
    snprintf(keys->kernels, sizeof keys->kernels, "deconvolve %s", DTYPES[problem->layout.dtype].name);
    if (problem->fused)
        snprintf(keys->plan, sizeof keys->plan, "fused %zu %zu %zu for %zu %zu, %d", first[0], first[1],
                 first[2], fused.psf[0], fused.psf[1], fused.short_pixels);
    else
        snprintf(keys->plan, sizeof keys->plan, "%s", fft_request_key(&problem->fft).text);
    snprintf(keys->otf, sizeof keys->otf, "otf %" PRIu64 " by %s", psf, keys->plan);
    snprintf(keys->weights, sizeof keys->weights, "weights %" PRIu64 " %d %u %u %u of %u %u %u", psf,
             problem->periodic, table[0], table[1], table[2], image[0] - skipped[0], image[1] - skipped[1],
             image[2] - skipped[2]);
}

struct error *problem_submit(struct work *work, const struct problem *problem, const struct blur *blur,
                             clsched_buffer *image, clsched_buffer *result)
{
    if (problem->fft.choice == FFT_FUSED && !problem->fused)
        return error_new(
            CLSCHED_FAILED,
            "`fft: fused` takes only open edges, and not so long an axis or PSF; try `fft: auto`");
    struct keys keys;
    write_keys(problem, clsched_buffer_version(blur->values), &keys);
    struct needs needs = problem_needs(problem);
    const clsched_arg args[] = {CLSCHED_STRUCT(*problem),
                                CLSCHED_IN(image),
                                CLSCHED_IN(blur->values),
                                CLSCHED_IN(blur->centre),
                                CLSCHED_OUT(result),
                                CLSCHED_SCRATCH(needs.work),
                                CLSCHED_SCRATCH(needs.object),
                                CLSCHED_SCRATCH(needs.previous),
                                CLSCHED_SCRATCH(needs.temporary),
                                CLSCHED_SCRATCH(needs.measured),
                                CLSCHED_SCRATCH(needs.surveys),
                                CLSCHED_RESOURCE(keys.kernels, 0, make_kernels, kernels_free),
                                CLSCHED_RESOURCE(keys.plan, needs.plan, make_plan, fft_plan_free),
                                CLSCHED_RESOURCE(keys.otf, needs.otf, make_otf, free_table),
                                CLSCHED_RESOURCE(keys.weights, needs.weights, make_weights, free_table)};
    return work_submit(work,
                       CLSCHED_TASK(.enqueue = problem->convolves ? convolve : run_round,
                                    .name = problem->convolves ? "convolve" : "deconvolve",
                                    .devices = problem->layout.dtype == DTYPE_FLOAT64 ? "fp64" : NULL,
                                    .args = args, .arg_count = problem->convolves ? WEIGHTS : WEIGHTS + 1));
}
