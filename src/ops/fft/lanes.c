/* Complex transforms on a CPU, where the libraries' kernels are many times slower: a pass for each axis, with
 * eight lines as the lanes of a vector. */
#include "base/util.h"
#include "ops/fft/design.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

extern const char CL_FFT_LANES[];

struct plan {
    struct fft_axes axes;
    struct kernels kernels[3];
    cl_mem twiddles[3], chirps[3];
};

static cl_float2 to_float2(double complex value)
{
    return (cl_float2){{(float)creal(value), (float)cimag(value)}};
}

/* The chirp, and then in the order of the stages the bins of its conjugate, wrapped around 0 and scaled for
 * the way back. NULL when there is no memory. */
static cl_float2 *chirp_table(const struct axis_design *axis, size_t points)
{
    size_t length = axis_length(axis), last = (size_t)axis->last;
    double complex *chirp = malloc(points * sizeof *chirp);
    double *cosines = malloc(length * sizeof *cosines);
    cl_float2 *table = chirp && cosines ? malloc((points + length) * sizeof *table) : NULL;
    for (size_t i = 0; table && i < points; i++)
        table[i] = to_float2(chirp[i] = cexp(-M_PI * I * (double)(i * i % (2 * points)) / (double)points));
    for (size_t i = 0; table && i < length; i++)
        cosines[i] = cos(2 * M_PI * (double)i / (double)length);
    for (size_t slot = 0; table && slot < length; slot++) {
        size_t bin = (size_t)axis_first_bin(axis, (int)(slot / last)) + slot % last * (length / last);
        double complex sum = 0;
        for (size_t i = 1, turn = bin; i < points; i++, turn += turn + bin < length ? bin : bin - length)
            sum += chirp[i] * cosines[turn];
        table[points + slot] = to_float2((1 + 2 * conj(sum)) / (double)length);
    }
    free(chirp);
    free(cosines);
    return table;
}

static struct error *build_axis(clsched_call *call, struct plan *plan, int i)
{
    size_t points = plan->axes.n[i], twiddle_count;
    struct axis_design axis = lanes_design(points);
    bool convolves = axis_length(&axis) != points;
    char *source = stages_source(&axis, points, CL_FFT_LANES);
    cl_float2 *twiddles = stages_twiddles(&axis, &twiddle_count),
              *chirp = convolves ? chirp_table(&axis, points) : NULL;
    struct error *error = source && twiddles && (chirp || !convolves) ? NULL : error_no_memory();
    if (!error)
        error = mem_from(call, twiddles, twiddle_count * sizeof *twiddles, &plan->twiddles[i]);
    if (!error && convolves)
        error = mem_from(call, chirp, (points + axis_length(&axis)) * sizeof *chirp, &plan->chirps[i]);
    if (!error)
        error =
            kernels_build(&plan->kernels[i], call, SOURCES(source), "", (const char *[]){"transform", NULL});
    free(source);
    free(twiddles);
    free(chirp);
    return error;
}

static struct error *lanes_create(clsched_call *call, const struct fft_axes *axes, size_t bytes, void **state)
{
    (void)bytes;
    struct plan *plan = *state = calloc(1, sizeof *plan);
    if (!plan)
        return error_no_memory();
    plan->axes = *axes;
    struct error *error = NULL;
    for (int i = 0; i < axes->count && !error; i++)
        error = build_axis(call, plan, i);
    return error;
}

static struct error *lanes_run(clsched_call *call, void *state, enum fft_direction direction, cl_mem data,
                               cl_mem temporary)
{
    (void)temporary;
    const struct plan *plan = state;
    const struct fft_axes *axes = &plan->axes;
    cl_ulong all = 1, step = 1;
    cl_int inverse = direction == FFT_INVERSE;
    for (int i = 0; i < axes->count; i++)
        all *= axes->n[i];
    struct error *error = NULL;
    for (int i = 0; i < axes->count && !error; step *= axes->n[i++]) {
        cl_ulong lines = all / axes->n[i];
        error =
            LAUNCH_GROUPS(call, plan->kernels[i].at[0], 1, divide_up(lines, 8), 1, ARG(data),
                          ARG(plan->twiddles[i]), ARG(plan->chirps[i]), ARG(step), ARG(lines), ARG(inverse));
    }
    return error;
}

static void lanes_destroy(void *state)
{
    struct plan *plan = state;
    for (int i = 0; i < 3; i++) {
        kernels_release(&plan->kernels[i]);
        mem_release(plan->twiddles[i]);
        mem_release(plan->chirps[i]);
    }
    free(plan);
}

/* Raise it when the kernels change, so that plans prove themselves again. */
static unsigned lanes_version(void)
{
    return 1;
}

static bool lanes_suits(cl_device_id device, const struct fft_axes *axes)
{
    bool suits = axes->is_complex && !fft_has_local_memory(device);
    for (int i = 0; i < axes->count && suits; i++)
        suits = lanes_design(axes->n[i]).first;
    return suits;
}

const struct fft_engine LANES_ENGINE = {"lanes",   lanes_version, lanes_create,
                                        lanes_run, lanes_destroy, lanes_suits};
