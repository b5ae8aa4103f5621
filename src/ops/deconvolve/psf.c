/* Making a measured PSF ready for use: its background is taken off, its sum made 1, and its centre found. */
#include "base/util.h"
#include "ops/deconvolve/problem.h"

#include <math.h>

enum { RAW, VALUES, CENTRE, SETTINGS, EXACT };

struct settings {
    struct layout layout;
    double background;
    bool middle;
};

/* The brightest voxel of a noisy PSF is often off centre, and a centroid close to the middle means that. */
static size_t centre_index(double centroid, size_t length)
{
    size_t middle = length / 2;
    double offset = centroid - (double)middle;
    if (fabs(offset) <= 0.75)
        return middle;
    return (size_t)((double)middle + copysign(ceil(fabs(offset) - 0.5), offset));
}

/* From the centroid of the part above half the peak. */
static cl_uint4 find_centre(const double *values, const struct settings *settings, double peak)
{
    size_t shape[3], count = layout_count(&settings->layout);
    spatial_shape(&settings->layout, shape);
    double moments[3] = {0}, mass = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = values[i] - peak / 2;
        if (weight <= 0)
            continue;
        mass += weight;
        size_t rest = i;
        for (int axis = 2; axis >= 0; rest /= shape[axis--])
            moments[axis] += weight * (double)(rest % shape[axis]);
    }
    cl_uint4 centre = {0};
    for (int axis = 0; axis < 3; axis++)
        centre.s[2 - axis] =
            (cl_uint)(settings->middle ? shape[axis] / 2 : centre_index(moments[axis] / mass, shape[axis]));
    return centre;
}

static int prepare(clsched_call *call, void *user)
{
    (void)user;
    const struct settings *settings = clsched_call_data(call, SETTINGS);
    size_t count = layout_count(&settings->layout);
    double *exact = clsched_call_data(call, EXACT), sum = 0, peak = 0;
    dtype_to_doubles(settings->layout.dtype, clsched_call_data(call, RAW), 0, count, exact);
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(exact[i]))
            return clsched_call_fail(call, "the PSF holds a NaN or an infinity at %s",
                                     layout_position_text(&settings->layout, i).text);
        exact[i] = MAX(exact[i] - settings->background, 0);
        sum += exact[i];
        peak = MAX(peak, exact[i]);
    }
    if (peak <= 0)
        return clsched_call_fail(call, "the PSF has no positive value%s",
                                 settings->background > 0 ? " once psf_background is subtracted" : "");
    float *values = clsched_call_data(call, VALUES);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(exact[i] / sum);
    *(cl_uint4 *)clsched_call_data(call, CENTRE) = find_centre(exact, settings, peak);
    return 0;
}

struct error *blur_prepare(clsched *s, const struct array *psf, double background, bool middle,
                           struct blur *blur)
{
    struct settings settings = {psf->layout, background, middle};
    size_t count = layout_count(&psf->layout);
    *blur = (struct blur){clsched_buffer_new(s, count * sizeof(float), NULL),
                          clsched_buffer_new(s, sizeof(cl_uint4), NULL)};
    if (!blur->values || !blur->centre)
        return error_no_memory();
    /* Many items share it, so it is no one's to cancel. */
    clsched_submit(s, CLSCHED_TASK(.host = prepare, .name = "deconvolve",
                                   CLSCHED_ARGS(CLSCHED_IN(psf->tiles[0]), CLSCHED_OUT(blur->values),
                                                CLSCHED_OUT(blur->centre), CLSCHED_STRUCT(settings),
                                                CLSCHED_SCRATCH(count * sizeof(double)))));
    return NULL;
}

void blur_release(struct blur *blur)
{
    clsched_buffer_release(blur->values);
    clsched_buffer_release(blur->centre);
    *blur = (struct blur){0};
}
