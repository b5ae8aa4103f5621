#include "ops/richardson_lucy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With open edges the object has a margin of the PSF's size on each side. */
struct optics {
    int image[3], psf[3], margin[3], object[3];
    const int *centre;
    double *taps;
    size_t pixels, tap_count, cells;
};

static double *zeros(size_t count)
{
    double *values = calloc(count + 1, sizeof *values);
    if (!values)
        abort();
    return values;
}

/* The cell of the object that a tap carries to a pixel. */
static size_t source_of(const struct optics *optics, size_t pixel, size_t tap)
{
    size_t cell = 0, stride = 1;
    for (int axis = 2; axis >= 0; axis--) {
        int length = optics->object[axis];
        int at = (int)(pixel % (size_t)optics->image[axis]) + optics->margin[axis] + optics->centre[axis] -
                 (int)(tap % (size_t)optics->psf[axis]);
        cell += stride * (size_t)((at % length + length) % length);
        stride *= (size_t)length;
        pixel /= (size_t)optics->image[axis];
        tap /= (size_t)optics->psf[axis];
    }
    return cell;
}

static struct optics optics_of(const struct image *image, const struct image *psf,
                               const struct recipe *recipe)
{
    struct optics optics = {.centre = recipe->centre,
                            .pixels = layout_count(&image->layout),
                            .tap_count = layout_count(&psf->layout),
                            .cells = 1};
    for (int axis = 0; axis < 3; axis++) {
        optics.image[axis] = (int)layout_length(&image->layout, "zyx"[axis]);
        optics.psf[axis] = (int)layout_length(&psf->layout, "zyx"[axis]);
        optics.margin[axis] = recipe->periodic ? 0 : optics.psf[axis];
        optics.object[axis] = optics.image[axis] + 2 * optics.margin[axis];
        optics.cells *= (size_t)optics.object[axis];
    }
    optics.taps = zeros(optics.tap_count);
    double sum = 0;
    for (size_t tap = 0; tap < optics.tap_count; tap++)
        sum += optics.taps[tap] = fmax(image_at(psf, tap) - recipe->psf_background, 0);
    for (size_t tap = 0; tap < optics.tap_count; tap++)
        optics.taps[tap] /= sum;
    return optics;
}

/* Adds to `back` the correlation of the PSF with y / (H p + b) - 1, or without `p`, with ones. */
static void project(const struct optics *optics, const size_t *sources, const double *y, const double *p,
                    double background, double least, double *back)
{
    for (size_t pixel = 0; pixel < optics->pixels; pixel++, sources += optics->tap_count) {
        double blurred = background;
        for (size_t tap = 0; p && tap < optics->tap_count; tap++)
            blurred += optics->taps[tap] * p[sources[tap]];
        double ratio = p ? y[pixel] / fmax(blurred, least) - 1 : 1;
        for (size_t tap = 0; tap < optics->tap_count; tap++)
            back[sources[tap]] += optics->taps[tap] * ratio;
    }
}

double *richardson_lucy(const struct image *image, const struct image *psf, const struct recipe *recipe)
{
    struct optics optics = optics_of(image, psf, recipe);
    size_t cells = optics.cells, *sources = (size_t *)zeros(optics.pixels * optics.tap_count);
    double *y = zeros(optics.pixels), *x = zeros(5 * cells), mean = 0, most = 0;
    double *previous = x + cells, *p = x + 2 * cells, *w = x + 3 * cells, *back = x + 4 * cells;
    for (size_t pixel = 0; pixel < optics.pixels; pixel++) {
        y[pixel] = fmax(image_at(image, pixel), 0);
        mean += y[pixel] / (double)optics.pixels;
        most = fmax(most, y[pixel]);
        for (size_t tap = 0; tap < optics.tap_count; tap++)
            sources[pixel * optics.tap_count + tap] = source_of(&optics, pixel, tap);
    }
    project(&optics, sources, y, NULL, 0, 0, w);
    for (size_t i = 0; i < cells; i++)
        x[i] = previous[i] = mean;
    for (int k = 0; k < recipe->iterations; k++) {
        double a = recipe->accelerate && k > 1 ? (k - 1.0) / (k + 2.0) : 0;
        for (size_t i = 0; i < cells; i++)
            p[i] = fmax(x[i] + a * (x[i] - previous[i]), 1e-3 * x[i]);
        memset(back, 0, cells * sizeof *back);
        project(&optics, sources, y, p, k ? recipe->background : 0, 1e-9 * most + 1e-30, back);
        for (size_t i = 0; i < cells; i++) {
            previous[i] = x[i];
            x[i] = p[i] * fmax(1 + back[i] / fmax(w[i], 1e-4), 0);
        }
    }
    const int *c = recipe->centre;
    size_t centre_tap = (size_t)(c[0] * optics.psf[1] + c[1]) * (size_t)optics.psf[2] + (size_t)c[2];
    for (size_t pixel = 0; pixel < optics.pixels; pixel++)
        y[pixel] = x[source_of(&optics, pixel, centre_tap)];
    free(x);
    free(sources);
    free(optics.taps);
    return y;
}

double distance_to(const struct image *found, const double *expected)
{
    double difference = 0, norm = 0;
    for (size_t i = 0; i < layout_count(&found->layout); i++) {
        difference += pow(image_at(found, i) - expected[i], 2);
        norm += expected[i] * expected[i];
    }
    return sqrt(difference / norm);
}
