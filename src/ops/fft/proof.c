/* A plan's self-test. The input is dense noise: a sum of two outer products of noise vectors, so that direct
 * float64 sums along single axes give any bin of it, however large the grid. Sampled bins catch a wrong order
 * or sign, which a round trip would not. The round trip is checked everywhere, and catches a local fault. */
#include "base/random.h"
#include "base/util.h"
#include "ops/fft/engine.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

extern const char CL_FFT_PROOF[];

enum { TERMS = 2, BINS = 48, FILL = 0, COMPARE };

/* Of a typical bin, and of the input's largest value. Right plans stay below a tenth of this. */
static const float TOLERANCE = 1e-4F;

/* For each term, the vectors of z, y and x, one after another. */
static size_t vectors_length(const struct fft_grid *grid)
{
    return TERMS * (grid->n[0] + grid->n[1] + grid->n[2]);
}

static double complex direct_sum(const float *values, size_t length, size_t bin)
{
    double complex sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += values[i] * cexp(-2 * M_PI * I * (double)(i * bin % length) / (double)length);
    return sum;
}

static double complex expected_bin(const struct fft_grid *grid, const float *vectors, const size_t bin[3])
{
    double complex sum = 0;
    for (int term = 0; term < TERMS; term++) {
        double complex product = 1;
        for (int axis = 0; axis < 3; vectors += grid->n[axis++])
            product *= direct_sum(vectors, grid->n[axis], bin[axis]);
        sum += product;
    }
    return sum;
}

/* The first eight are the corners of the spectrum. */
static struct error *check_bins(clsched_call *call, const struct fft_grid *grid, const float *vectors,
                                cl_mem data, bool *right)
{
    size_t bins[] = {grid->n[0], grid->n[1], grid->n[2] / 2 + 1}, at[3];
    double typical = sqrt((double)(grid->n[0] * grid->n[1] * grid->n[2]));
    uint64_t seed = 2;
    struct error *error = NULL;
    for (int i = 0; i < BINS && !error; i++) {
        for (int axis = 0; axis < 3; axis++)
            at[axis] = i < 8 ? (i >> axis & 1) * (bins[axis] - 1) : random_next(&seed) % bins[axis];
        float complex found = NAN;
        error = mem_read(call, data, ((at[0] * bins[1] + at[1]) * bins[2] + at[2]) * sizeof found,
                         sizeof found, &found);
        *right &= cabs(found - expected_bin(grid, vectors, at)) <= TOLERANCE * typical;
    }
    return error;
}

static struct error *transform_noise(clsched_call *call, const struct fft_plan *plan,
                                     const struct kernels *kernels, const float *vectors, cl_mem noise,
                                     cl_mem data, cl_mem temporary, bool *right)
{
    const size_t *n = plan->grid.n;
    cl_uint4 size = {{(cl_uint)n[2], (cl_uint)n[1], (cl_uint)n[0]}};
    size_t length = vectors_length(&plan->grid);
    float wrong = 1;
    struct error *error = CL_CALL(clEnqueueWriteBuffer, clsched_call_queue(call), noise, CL_TRUE, 0,
                                  (length + 1) * sizeof *vectors, vectors, 0, NULL, NULL);
    if (!error)
        error = LAUNCH(call, kernels->at[FILL], n[2], n[1], n[0], ARG(data), ARG(noise), ARG(size));
    if (!error)
        error = fft_run(call, plan, FFT_FORWARD, data, temporary);
    if (!error)
        error = check_bins(call, &plan->grid, vectors, data, right);
    if (!error)
        error = fft_run(call, plan, FFT_INVERSE, data, temporary);
    if (!error)
        error = LAUNCH(call, kernels->at[COMPARE], n[2], n[1], n[0], ARG(data), ARG(noise), ARG(size),
                       ARG(TOLERANCE));
    if (!error)
        error = mem_read(call, noise, length * sizeof wrong, sizeof wrong, &wrong);
    *right &= wrong == 0;
    return error;
}

struct error *fft_prove(clsched_call *call, const struct fft_plan *plan, cl_mem data, cl_mem temporary,
                        bool *right)
{
    size_t length = vectors_length(&plan->grid);
    float *vectors = calloc(length + 1, sizeof *vectors); /* the last is the round trip's verdict */
    if (!vectors)
        return error_no_memory();
    uint64_t seed = 1;
    for (size_t i = 0; i < length; i++)
        vectors[i] = (float)((random_below(&seed, 2) ? 1 : -1) * (0.5 + 0.5 * random_unit(&seed)));
    struct kernels kernels;
    cl_mem noise = NULL;
    *right = true;
    struct error *error =
        kernels_build(&kernels, call, CL_FFT_PROOF, "", (const char *[]){"fill", "compare", NULL});
    if (!error)
        error = mem_create(call, (length + 1) * sizeof *vectors, &noise);
    if (!error)
        error = transform_noise(call, plan, &kernels, vectors, noise, data, temporary, right);
    if (noise)
        clReleaseMemObject(noise);
    kernels_release(&kernels);
    free(vectors);
    return error;
}
