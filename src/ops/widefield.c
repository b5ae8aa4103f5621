/* The amplitude is the integral over the pupil, for rho from 0 to 1, of J0(v rho) exp(-i u rho^2 / 2) rho,
 * where v and u are the distances from the axis and from the focus in optical units. */
#include "ops/widefield.h"

#include "base/util.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of v or u, from one voxel to the next. */
static double optical_step(const struct optics *optics, int axis)
{
    double across = 2 * M_PI * optics->na / optics->wavelength * optics->voxel[axis];
    return axis ? across : across * optics->na / optics->index;
}

/* The axis is dark at every u of 4 pi. The cone's edge is at v = u, with a few rings beyond it. */
double widefield_reach(const struct optics *optics, int axis)
{
    return (axis ? 20 : 16) * M_PI / optical_step(optics, axis);
}

/* The intensity has no frequency above 2 in v. So it is integrated at radii this far apart, and a polynomial
 * through the nearest of them is within 1e-9 of the peak in between. */
static const double RADIUS_STEP = 0.125;
enum { NEAREST = 10 };

/* The PSF is even on each axis, so only one eighth of it is computed. */
struct eighth {
    size_t shape[3];
    double step[3];
    size_t nodes; /* of Simpson's rule: odd, and four to each radian of the integrand's phase */
    size_t radii; /* 0 if there are fewer columns than that, so that each is integrated */
};

static struct eighth eighth_of(const struct optics *optics, const size_t shape[3])
{
    struct eighth eighth;
    double furthest[3];
    for (int axis = 0; axis < 3; axis++) {
        eighth.shape[axis] = shape[axis] / 2 + 1;
        eighth.step[axis] = shape[axis] > 1 ? optical_step(optics, axis) : 0;
        furthest[axis] = eighth.step[axis] * (double)(eighth.shape[axis] - 1);
    }
    eighth.nodes = 2 * (size_t)(2 * (furthest[0] + hypot(furthest[1], furthest[2]))) + 33;
    eighth.radii = (size_t)(hypot(furthest[1], furthest[2]) / RADIUS_STEP) + NEAREST;
    if (eighth.radii > eighth.shape[1] * eighth.shape[2])
        eighth.radii = 0;
    return eighth;
}

size_t widefield_scratch_bytes(const struct optics *optics, const size_t shape[3])
{
    struct eighth eighth = eighth_of(optics, shape);
    size_t depth = eighth.shape[0];
    return sizeof(double) *
           ((2 * depth + 1) * eighth.nodes + depth * (eighth.radii + eighth.shape[1] * eighth.shape[2]));
}

/* All of the integrand but the Bessel function, by plane and node. */
static void weigh_pupil(const struct eighth *eighth, double complex *pupil)
{
    size_t last = eighth->nodes - 1;
    for (size_t z = 0; z < eighth->shape[0]; z++) {
        for (size_t i = 0; i <= last; i++) {
            double rho = (double)i / (double)last, weight = i == last ? 1 : i % 2 ? 4 : 2;
            *pupil++ = weight * rho * cexp(-0.5 * I * (double)z * eighth->step[0] * rho * rho);
        }
    }
}

static void integrate_column(const struct eighth *eighth, const double complex *pupil, double v,
                             double *bessel, double *intensities)
{
    for (size_t i = 0; i < eighth->nodes; i++)
        bessel[i] = j0(v * (double)i / (double)(eighth->nodes - 1));
    for (size_t z = 0; z < eighth->shape[0]; z++) {
        double complex amplitude = 0;
        for (size_t i = 0; i < eighth->nodes; i++)
            amplitude += bessel[i] * *pupil++;
        intensities[z] = creal(amplitude * conj(amplitude));
    }
}

/* By Lagrange's formula, from the columns at the radii. */
static void interpolate_column(size_t depth, const double *profile, double v, double *intensities)
{
    double at = v / RADIUS_STEP;
    long first = (long)at - NEAREST / 2 + 1;
    memset(intensities, 0, depth * sizeof *intensities);
    for (long i = first; i < first + NEAREST; i++) {
        double above = 1, below = 1;
        for (long other = first; other < first + NEAREST; other++) {
            above *= other == i ? 1 : at - (double)other;
            below *= other == i ? 1 : (double)(i - other);
        }
        for (size_t z = 0; z < depth; z++)
            intensities[z] += above / below * profile[(size_t)labs(i) * depth + z];
    }
}

static size_t from_centre(size_t at, size_t length)
{
    return MAX(at, length / 2) - MIN(at, length / 2);
}

void widefield_fill(const struct optics *optics, const size_t shape[3], void *scratch, float *psf)
{
    struct eighth eighth = eighth_of(optics, shape);
    size_t depth = eighth.shape[0], count = shape[0] * shape[1] * shape[2];
    double complex *pupil = scratch;
    double *bessel = (double *)(pupil + depth * eighth.nodes), *profile = bessel + eighth.nodes;
    double *columns = profile + depth * eighth.radii, sum = 0;
    weigh_pupil(&eighth, pupil);
    for (size_t i = 0; i < eighth.radii; i++)
        integrate_column(&eighth, pupil, (double)i * RADIUS_STEP, bessel, profile + i * depth);
    for (size_t i = 0; i < eighth.shape[1] * eighth.shape[2]; i++) {
        size_t y = i / eighth.shape[2], x = i % eighth.shape[2];
        double v = hypot((double)y * eighth.step[1], (double)x * eighth.step[2]);
        if (eighth.radii)
            interpolate_column(depth, profile, v, columns + i * depth);
        else
            integrate_column(&eighth, pupil, v, bessel, columns + i * depth);
    }
    float *next = psf;
    for (size_t z = 0; z < shape[0]; z++) {
        for (size_t y = 0; y < shape[1]; y++) {
            const double *row =
                columns + from_centre(y, shape[1]) * eighth.shape[2] * depth + from_centre(z, shape[0]);
            for (size_t x = 0; x < shape[2]; x++)
                sum += *next++ = (float)MAX(row[from_centre(x, shape[2]) * depth], 0);
        }
    }
    for (size_t i = 0; i < count; i++)
        psf[i] = (float)(psf[i] / sum);
}
