/* Richardson-Lucy in float64 by direct sums. It shares neither code nor geometry with the op. */
#ifndef TESTS_OPS_RICHARDSON_LUCY_H
#define TESTS_OPS_RICHARDSON_LUCY_H

#include "ops/harness.h"

struct recipe {
    int iterations;
    bool periodic, accelerate;
    double background, psf_background;
    int centre[3];
};

/* The caller frees the result. */
double *richardson_lucy(const struct image *image, const struct image *psf, const struct recipe *recipe);

/* Relative L2. */
double distance_to(const struct image *found, const double *expected);

#endif
