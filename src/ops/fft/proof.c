/* A plan's self-test. The input is dense noise: a sum of two outer products of noise vectors, so that direct
 * float64 sums along single axes give any bin of it, however large the grid. Sampled bins catch a wrong order
 * or sign, which a round trip would not. The round trip is checked everywhere, and catches a local fault. */
#include "base/random.h"
#include "base/util.h"
#include "ops/fft/design.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

extern const char CL_GRID[], CL_FFT_PROOF[];

enum { TERMS = 2, BINS = 48 };

/* Of a typical bin; cl/fft_proof.cl has the same for a cell. Right plans stay below a tenth of this. */
static const float TOLERANCE = 1e-4F;

/* For each term, the vectors of z, y and x, one after another. */
static size_t vectors_length(const struct fft_grid *grid)
{
    return TERMS * (grid->n[0] + grid->n[1] + grid->n[2]);
}

static double complex direct_sum(const float *values, size_t floats, bool is_complex, size_t bin)
{
    size_t length = is_complex ? floats / 2 : floats;
    double complex sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += (is_complex ? values[2 * i] + I * values[2 * i + 1] : values[i]) *
               cexp(-2 * M_PI * I * (double)(i * bin % length) / (double)length);
    return sum;
}

static double complex expected_bin(const struct fft_grid *grid, const float *vectors, const size_t bin[3])
{
    double complex sum = 0;
    for (int term = 0; term < TERMS; term++) {
        double complex product = 1;
        for (int axis = 0; axis < 3; vectors += grid->n[axis++])
            product *= direct_sum(vectors, grid->n[axis], axis == 2 && grid->is_complex, bin[axis]);
        sum += product;
    }
    return sum;
}

/* The first eight are the corners of the spectrum. */
static struct error *check_bins(clsched_call *call, const struct fft_grid *grid, const float *vectors,
                                cl_mem data, bool *right)
{
    size_t bins[] = {grid->n[0], grid->n[1], grid->n[2] / 2 + !grid->is_complex}, at[3];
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

static void draw_noise(float *values, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((random_below(&seed, 2) ? 1 : -1) * (0.5 + 0.5 * random_unit(&seed)));
}

/* One more than the vectors: a zero, which a comparison that fails raises. */
static float *new_vectors(const struct fft_grid *grid)
{
    return calloc(vectors_length(grid) + 1, sizeof(float));
}

/* Sets the cells to what the vectors make, times `scale`. With `right`, compares them with that instead. */
static struct error *apply(clsched_call *call, const struct fft_plan *plan, const float *vectors, float scale,
                           cl_mem data, bool *right)
{
    const size_t *n = plan->grid.n, length = vectors_length(&plan->grid);
    struct kernels kernels;
    cl_mem noise = NULL;
    float wrong = 1;
    struct error *error = kernels_build(&kernels, call, SOURCES(CL_GRID, CL_FFT_PROOF), "",
                                        (const char *[]){right ? "compare" : "fill", NULL});
    if (!error)
        error = mem_from(call, vectors, (length + 1) * sizeof *vectors, &noise);
    if (!error)
        error = LAUNCH(call, kernels.at[0], n[2], n[1], n[0], ARG(data), ARG(noise), ARG(plan->cells),
                       ARG(scale));
    if (!error)
        error = mem_read(call, noise, length * sizeof wrong, sizeof wrong, &wrong);
    if (right)
        *right &= wrong == 0;
    mem_release(noise);
    kernels_release(&kernels);
    return error;
}

struct error *fft_prove(clsched_call *call, const struct fft_trial *trial, const struct fft_plan *plan,
                        bool *right)
{
    const size_t *n = plan->grid.n;
    float *vectors = new_vectors(&plan->grid);
    if (!vectors)
        return error_no_memory();
    draw_noise(vectors, vectors_length(&plan->grid), 1);
    *right = true;
    struct error *error = apply(call, plan, vectors, 1, trial->data, NULL);
    if (!error)
        error = fft_run(call, plan, FFT_FORWARD, trial->data, trial->temporary);
    if (!error)
        error = check_bins(call, &plan->grid, vectors, trial->data, right);
    if (!error)
        error = fft_run(call, plan, FFT_INVERSE, trial->data, trial->temporary);
    if (!error)
        error = apply(call, plan, vectors, (float)(n[0] * n[1] * n[2]) / (plan->grid.is_complex ? 2.0F : 1),
                      trial->data, right);
    free(vectors);
    return error;
}

/* One term: noise on the PSF's box, with about the energy of one tap. */
static void draw_psf(const struct fused_request *request, float *psf)
{
    for (int axis = 0; axis < 3; psf += request->grid.n[axis++]) {
        draw_noise(psf, request->psf[axis], 3 + (uint64_t)axis);
        for (size_t i = 0; i < request->psf[axis]; i++)
            psf[i] /= sqrtf(0.6F * (float)request->psf[axis]);
    }
}

/* What wraps around x changes its sign. */
static void filter_vectors(const struct fused_request *request, const float *in, const float *psf, long sign,
                           float *out)
{
    for (int part = 0; part < 3 * TERMS; part++) {
        int axis = part % 3;
        const size_t *n = request->grid.n;
        const float *taps = psf + (axis > 0 ? n[0] : 0) + (axis > 1 ? n[1] : 0);
        long length = (long)n[axis];
        for (long i = 0; i < length; i++) {
            double sum = 0;
            for (long tap = 0; tap < (long)request->psf[axis]; tap++) {
                long from = i - sign * tap, wrapped = (from + length) % length;
                sum += (axis == 2 && from != wrapped ? -1.0 : 1.0) * taps[tap] * in[wrapped];
            }
            *out++ = (float)sum;
        }
        in += length;
    }
}

static struct error *move_cells(clsched_call *call, const struct fft_plan *plan, enum fused_step step,
                                size_t planes, cl_mem bins, cl_mem object)
{
    return fused_planes(call, plan, bins, (struct fused_extent){planes, plan->grid.n[1]},
                        &(struct fused_operands){.settings.step = step, .object = object});
}

/* The fused engine's bins are in no useful order, so it is held to its convolutions, at every cell. */
struct error *fused_prove(clsched_call *call, const struct fft_trial *trial, const struct fft_plan *plan,
                          bool *right)
{
    const struct fused_request *request = fused_plan_request(plan);
    const struct fft_grid *grid = &plan->grid;
    struct fused_extent all = {grid->n[0], grid->n[1]};
    float *noise = new_vectors(grid), *psf = new_vectors(grid), *expected = new_vectors(grid);
    cl_mem work = trial->data, object = trial->temporary, otf = NULL;
    struct error *error = noise && psf && expected ? NULL : error_no_memory();
    *right = true;
    if (!error) {
        draw_noise(noise, vectors_length(grid), 1);
        draw_psf(request, psf);
        error = mem_create(call, request->psf[0] * fused_plane_bytes(grid), &otf);
    }
    if (!error && !(error = apply(call, plan, psf, 1, object, NULL)))
        error = move_cells(call, plan, FUSED_LOAD, request->psf[0], otf, object);
    for (int sign = -1; sign <= 1 && !error; sign += 2) {
        filter_vectors(request, noise, psf, sign, expected);
        if (!(error = apply(call, plan, noise, 1, object, NULL)) &&
            !(error = move_cells(call, plan, FUSED_LOAD, all.planes, work, object)) &&
            !(error = fused_filter(call, plan, work, all, all, otf, (float)sign)) &&
            !(error = move_cells(call, plan, FUSED_STORE, all.planes, work, object)))
            error = apply(call, plan, expected, fused_gain(request), object, right);
    }
    mem_release(otf);
    free(noise);
    free(psf);
    free(expected);
    return error;
}
