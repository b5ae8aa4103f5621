/* One deconvolution, as the device sees it. Axes are z, y, x here, and x, y, z in the kernels.
 *
 * The PSF's last tap is put at the grid's origin. So the blurred image starts at index 0, the object takes
 * the first image + psf - 1 cells of each axis, and the PSF's centre matters only when the result is cut out.
 * A periodic axis whose length the FFT does not take gets the same padded grid, with the object repeated. */
#ifndef OPS_DECONVOLVE_PROBLEM_H
#define OPS_DECONVOLVE_PROBLEM_H

#include "ops/fft/fft.h"
#include "ops/op.h"

struct problem {
    struct layout layout; /* of the image */
    size_t image[3], psf[3];
    bool periodic, accelerate;
    int iterations;
    float background;
    struct fft_request fft;
    struct op_run *run;
};

/* A PSF that is ready for use, with sum 1, and the index of its centre as a cl_uint4. */
struct blur {
    clsched_buffer *values, *centre;
};

/* psf.c: submits the task that makes a blur. Its failure reaches the tasks that use the blur. */
struct error *blur_prepare(clsched *s, const struct array *psf, double background, bool middle,
                           struct blur *blur);
void blur_release(struct blur *blur);

/* The lengths of z, y and x, with 1 for an absent one. */
void spatial_shape(const struct layout *layout, size_t shape[3]);

/* geometry.c: sets problem->fft.grids from its shapes and edge. */
void problem_choose_grids(struct problem *problem);

/* The same struct as in cl/deconvolve.cl. */
struct geometry {
    cl_uint4 image, psf, grid;
    cl_uint4 period;  /* of the object */
    cl_uint4 span;    /* of the object with its repeats */
    cl_uint4 weights; /* the size of their table */
    cl_uint4 skipped; /* cells in the middle of an axis that share one weight, less that one */
};

struct geometry problem_geometry(const struct problem *problem, const struct fft_grid *grid);

/* geometry.c: the device memory of the grids, the weights and the FFT plan that problem_submit asks for. */
size_t problem_working_bytes(const struct problem *problem);

/* solver.c */
struct error *problem_submit(struct op_call *call, const struct problem *problem, const struct blur *blur,
                             clsched_buffer *image, clsched_buffer *result);

#endif
