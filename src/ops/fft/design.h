/* How the fused engine maps a grid onto a device. */
#ifndef OPS_FFT_DESIGN_H
#define OPS_FFT_DESIGN_H

#include "ops/fft/engine.h"
#include "ops/fft/fused.h"

/* What a design may use. With one thread, a work-item has whole lines, and 8 of them as vector lanes. */
struct fused_limits {
    size_t threads, local_bytes;
    int radix;          /* beyond this, three stages are better than two */
    size_t small_bytes; /* up to this size of grid, passes are so short that launching them counts */
};

/* See cl/fused_stages.cl. */
struct axis_design {
    int first, middle, last;
    int width, pitch, threads, gap;
    int across;    /* the radix of y's stage in this pass, or 0 */
    int held_taps; /* by each work-item on their way to local memory, or 0 */
};

struct fused_design {
    struct fused_request request;
    int lanes, columns;
    struct axis_design axes[3];
};

/* design.c: false if a line does not fit in local memory. */
bool fused_design(const struct fused_request *request, const struct fused_limits *limits,
                  struct fused_design *design);

/* The axis along which the filter runs. */
static inline int filter_axis(const struct fused_request *request)
{
    return request->psf[0] == 1;
}

/* In a small grid, the passes along x and z each take on a stage of y. */
static inline bool has_pass(const struct fused_design *design, int axis)
{
    return axis >= filter_axis(&design->request) && (axis != 1 || !design->axes[2].across);
}

static inline size_t axis_length(const struct axis_design *axis)
{
    return (size_t)axis->first * (size_t)axis->middle * (size_t)axis->last;
}

/* The first of the bins of the last stage's butterfly b. */
static inline int axis_first_bin(const struct axis_design *axis, int b)
{
    return b / axis->middle + b % axis->middle * axis->first;
}

/* design.c: for lanes.c, the stages of a line of these points, or else of a convolution over twice as many.
 * Zeroed if they are too many. */
struct axis_design lanes_design(size_t points);

/* source.c: the program of one axis, and its table of twiddles. The caller frees them; NULL means no memory.
 */
char *fused_source(const struct fused_design *design, int axis);
cl_float2 *fused_twiddles(const struct fused_design *design, int axis, size_t *count);

/* Likewise for lanes.c, whose `kernels` take lines of `points`. */
char *stages_source(const struct axis_design *axis, size_t points, const char *kernels);
cl_float2 *stages_twiddles(const struct axis_design *axis, size_t *count);

/* fused.c: takes the first of `count` limits under which a plan proves right. */
struct error *fused_plan_within(const struct fused_limits *limits, int count, clsched_call *call,
                                const struct fused_request *request, cl_mem work, cl_mem object,
                                struct fft_plan **plan);

const struct fused_request *fused_plan_request(const struct fft_plan *plan);

/* proof.c: like fft_prove. */
struct error *fused_prove(clsched_call *call, const struct fft_trial *trial, const struct fft_plan *plan,
                          bool *right);

#endif
