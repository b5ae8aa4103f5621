/* The op `fft`. There is no complex dtype, so a complex array is float32 with x twice as long: each real
 * part, then its imaginary part. That is how NumPy's complex64 lies in memory. */
#include "ops/op.h"

#include "ops/fft/fft.h"

#include <stdio.h>

extern const char CL_FFT[];

enum { INVERSE, PART, FFT };

/* As in cl/fft.cl. */
enum { COMPLEX };
static const char *const PARTS[] = {"complex", "real", "imaginary", "magnitude", "phase", NULL};

static const struct param PARAMS[] = {
    [INVERSE] = {"inverse", PARAM_BOOL, .fallback = "false",
                 .help = "takes a complex array, and transforms back"},
    [PART] = {"part", PARAM_CHOICE, .fallback = "complex", .choices = PARTS,
              .help = "of the result; complex makes x twice as long, with real and imaginary parts in turn"},
    [FFT] = {"fft", PARAM_CHOICE, .fallback = "auto", .choices = FFT_CHOICES,
             .help = "the FFT engine, but not fused, which only convolves"},
    {NULL},
};

/* The task's arguments, and its kernels. */
enum { SETTINGS, INPUT, RESULT, WORK, TEMPORARY, KERNELS, PLAN };
enum { TAKE, GIVE };

struct settings {
    struct fft_request request;
    enum dtype dtype;
    cl_ulong count, volumes; /* complex numbers in a volume */
    cl_int inverse, part;
    struct op_run *run;
};

static struct error *fft_check(const struct op_call *call, int *param)
{
    *param = FFT;
    return call->values[FFT].integer == FFT_FUSED
               ? error_new(CLSCHED_INVALID, "the fused engine only convolves; take auto, vkfft or clfft")
               : NULL;
}

static struct error *fft_describe(struct op_call *call, struct layout *result)
{
    const struct layout *input = &call->inputs[0]->layout;
    int x = layout_axis(input, 'x');
    if (x < 0)
        return error_new(CLSCHED_FAILED,
                         "the array (%s) has no axis x; name its axes with `axes` in its `read`",
                         layout_text(input).text);
    if (call->values[INVERSE].integer && input->shape[x] % 2)
        return error_new(CLSCHED_FAILED,
                         "an inverse takes real and imaginary parts in turn along x, which in %s is odd",
                         layout_text(input).text);
    *result = *input;
    result->dtype = DTYPE_FLOAT32;
    result->names = NULL;
    result->shape[x] /= call->values[INVERSE].integer ? 2 : 1;
    result->shape[x] *= call->values[PART].integer == COMPLEX ? 2 : 1;
    return NULL;
}

static int make_kernels(clsched_call *call, void *user, void **state)
{
    (void)user;
    const struct settings *settings = clsched_call_data(call, SETTINGS);
    return kernels_make(call, SOURCES(CL_FFT), settings->dtype, "", (const char *[]){"take", "give", NULL},
                        state);
}

static int make_plan(clsched_call *call, void *user, void **state)
{
    (void)user;
    const struct settings *settings = clsched_call_data(call, SETTINGS);
    struct fft_plan *plan = NULL;
    struct error *error = fft_plan_new(call, &settings->request, clsched_call_mem(call, WORK),
                                       clsched_call_mem(call, TEMPORARY), &plan);
    *state = plan;
    return error_to_call(call, error);
}

/* A round for each volume. One of a single number is its own transform, and has no plan. */
static int transform_volume(clsched_call *call, void *user)
{
    (void)user;
    const struct settings *settings = clsched_call_data(call, SETTINGS);
    const struct kernels *kernels = clsched_call_resource(call, KERNELS);
    const struct fft_plan *plan = clsched_call_resource(call, PLAN);
    cl_mem input = clsched_call_mem(call, INPUT), result = clsched_call_mem(call, RESULT);
    cl_mem work = clsched_call_mem(call, WORK);
    cl_ulong volume = (cl_ulong)clsched_call_round(call), count = settings->count, first = volume * count;
    float scale = settings->inverse ? 1 / (float)count : 1;
    struct error *error = LAUNCH(call, kernels->at[TAKE], count, 1, 1, ARG(work), ARG(input), ARG(first),
                                 ARG(count), ARG(settings->inverse));
    if (!error && plan) {
        settings->run->fft_engine = fft_plan_engine(plan);
        error = fft_run(call, plan, settings->inverse ? FFT_INVERSE : FFT_FORWARD, work,
                        clsched_call_mem(call, TEMPORARY));
    }
    if (!error)
        error = LAUNCH(call, kernels->at[GIVE], count, 1, 1, ARG(result), ARG(work), ARG(first), ARG(count),
                       ARG(scale), ARG(settings->part));
    return error || volume + 1 == settings->volumes ? error_to_call(call, error) : CLSCHED_AGAIN;
}

static struct settings settings_of(const struct op_call *call)
{
    const struct layout *input = &call->inputs[0]->layout;
    const struct value *values = call->values;
    struct fft_grid grid = {{layout_length(input, 'z'), layout_length(input, 'y'),
                             layout_length(input, 'x') * (values[INVERSE].integer ? 1 : 2)},
                            true};
    return (struct settings){{(enum fft_choice)values[FFT].integer, {grid, grid}},
                             input->dtype,
                             grid.n[0] * grid.n[1] * grid.n[2] / 2,
                             layout_length(input, 't') * layout_length(input, 'c'),
                             (cl_int)values[INVERSE].integer,
                             (cl_int)values[PART].integer,
                             call->run};
}

static struct error *submit_task(struct op_call *call, const struct settings *settings, clsched_buffer *input)
{
    const struct fft_request *request = &settings->request;
    size_t bytes = fft_request_bytes(request);
    char kernels[32];
    snprintf(kernels, sizeof kernels, "fft of %s", DTYPES[settings->dtype].name);
    struct fft_key key = fft_request_key(request);
    const clsched_arg args[] = {
        CLSCHED_STRUCT(*settings),
        CLSCHED_IN(input),
        CLSCHED_OUT(call->result->array->tiles[0]),
        CLSCHED_SCRATCH(bytes),
        CLSCHED_SCRATCH(bytes),
        CLSCHED_RESOURCE(kernels, 0, make_kernels, kernels_free),
        CLSCHED_RESOURCE(key.text, fft_plan_bytes(request), make_plan, fft_plan_free)};
    return work_submit(call->work,
                       CLSCHED_TASK(.enqueue = transform_volume, .name = call->name,
                                    .devices = settings->dtype == DTYPE_FLOAT64 ? "fp64" : NULL, .args = args,
                                    .arg_count = settings->count > 1 ? PLAN + 1 : PLAN));
}

static struct error *fft_submit(struct op_call *call)
{
    struct settings settings = settings_of(call);
    size_t in = layout_bytes(&call->inputs[0]->layout), out = layout_bytes(&call->result->layout);
    size_t grid = fft_request_bytes(&settings.request);
    size_t working = saturating_add(saturating_multiply(grid, 2), fft_plan_bytes(&settings.request));
    clsched_buffer *input = NULL;
    struct error *error = op_check_room(
        call, true, (struct room){saturating_add(saturating_add(in, out), working), MAX(MAX(in, out), grid)});
    if (!error && !(error = op_whole(call, 0, false, &input)) && !(error = op_whole_result(call, true)))
        error = submit_task(call, &settings, input);
    clsched_buffer_release(input);
    return error;
}

const struct op OP_FFT = {
    .name = "fft",
    .help = "The Fourier transform over z, y and x, with the sign and scale of numpy.fft.fftn.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = 1,
    .on_device = true,
    .needs_whole = op_always_whole,
    .check = fft_check,
    .describe = fft_describe,
    .submit = fft_submit,
};
