#include "base/util.h"
#include "ops/tiles.h"
#include "ops/widefield.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MODEL, SHAPE, SIGMA, NA, WAVELENGTH, VOXEL, INDEX };
enum { GAUSSIAN, WIDEFIELD };

static const char *const MODELS[] = {"gaussian", "widefield", NULL};

/* Beyond these, a length was most likely given in nanometres, or in metres. */
static const double LONGEST_MICROMETRES = 20, FURTHEST_REACH = 2000;

static const struct param PARAMS[] = {
    [MODEL] = {"model", PARAM_CHOICE, .choices = MODELS,
               .help = "by default widefield with na, else gaussian"},
    [SHAPE] = {"shape", PARAM_INTEGERS, .least = 1, .most = 1e5,
               .help = "the length of each axis, or one for all; by default enough for the model"},
    [SIGMA] = {"sigma", PARAM_NUMBERS, .least = 1e-3, .most = 1e4,
               .help = "gaussian: the standard deviation in voxels: z, y, x, or y, x, or one for all"},
    [NA] = {"na", PARAM_NUMBER, .least = 0.01, .most = 2, .help = "widefield: the numerical aperture"},
    [WAVELENGTH] = {"wavelength", PARAM_NUMBERS, .least = 0.01, .most = 1e5,
                    .help = "widefield: of the emitted light, in micrometres; one, or one for each channel"},
    [VOXEL] = {"voxel", PARAM_NUMBERS, .least = 1e-9, .most = 1e5,
               .help = "widefield: in micrometres: z, y, x, or y, x, or one for all"},
    [INDEX] = {"index", PARAM_NUMBER, .least = 1, .most = 3,
               .help = "widefield in 3D: the refractive index of the immersion medium"},
    {NULL},
};

static bool is_widefield(const struct value *values)
{
    return values[MODEL].set ? values[MODEL].integer == WIDEFIELD : values[NA].set;
}

/* The parameter that has a number for each axis. */
static int scale_of(const struct value *values)
{
    return is_widefield(values) ? VOXEL : SIGMA;
}

/* Of space. With single values alone, the PSF is 3D. */
static int rank_of(const struct value *values)
{
    int rank = MAX(values[scale_of(values)].count, values[SHAPE].set ? values[SHAPE].count : 1);
    return rank == 1 ? 3 : rank;
}

static double scale_on(const struct value *values, int axis)
{
    const struct value *scale = &values[scale_of(values)];
    return scale->numbers[scale->count == 1 ? 0 : axis];
}

static struct optics optics_of(const struct value *values, int channel)
{
    struct optics optics = {values[NA].number, values[WAVELENGTH].numbers[channel], values[INDEX].number};
    for (int rank = rank_of(values), axis = 0; axis < rank; axis++)
        optics.voxel[3 - rank + axis] = scale_on(values, axis);
    return optics;
}

/* In voxels from the centre. */
static double default_reach(const struct value *values, int axis)
{
    if (!is_widefield(values))
        return 4 * scale_on(values, axis);
    double reach = 0;
    for (int channel = 0; channel < values[WAVELENGTH].count; channel++) {
        struct optics optics = optics_of(values, channel);
        reach = fmax(reach, widefield_reach(&optics, 3 - rank_of(values) + axis));
    }
    return reach;
}

static struct error *check_given(const struct value *values, int *param)
{
    bool widefield = is_widefield(values);
    for (*param = SIGMA; *param <= INDEX; ++*param) {
        const char *name = PARAMS[*param].name;
        bool belongs = widefield == (*param != SIGMA);
        if (!belongs && values[*param].set)
            return error_new(CLSCHED_INVALID, "a %s PSF takes no '%s'", MODELS[widefield], name);
        if (belongs && !values[*param].set && (*param != INDEX || rank_of(values) == 3))
            return error_new(CLSCHED_INVALID, "'%s' is missing: a %s PSF needs %s", name, MODELS[widefield],
                             widefield ? "na, wavelength, voxel and, in 3D, index" : "it");
    }
    return NULL;
}

static struct error *check_optics(const struct value *values, int *param)
{
    *param = NA;
    if (values[INDEX].set && values[NA].number >= values[INDEX].number)
        return error_new(CLSCHED_INVALID,
                         "na must be less than index, which is 1 for air, 1.33 for water and "
                         "about 1.52 for oil");
    *param = WAVELENGTH;
    for (int channel = 0; channel < values[WAVELENGTH].count; channel++)
        if (values[WAVELENGTH].numbers[channel] > LONGEST_MICROMETRES)
            return error_new(CLSCHED_INVALID, "the wavelength is in micrometres: 520 nm is 0.52");
    *param = VOXEL;
    for (int axis = 0; axis < rank_of(values); axis++) {
        double reach = default_reach(values, axis);
        if (reach > FURTHEST_REACH || reach < 0.5)
            return error_new(CLSCHED_INVALID,
                             "a voxel of %g is far too %s for these optics; it is in micrometres",
                             scale_on(values, axis), reach < 1 ? "large" : "small");
    }
    return NULL;
}

static struct error *psf_check(const struct op_call *call, int *param)
{
    const struct value *values = call->values;
    struct error *error = check_given(values, param);
    const int per_axis[] = {scale_of(values), SHAPE};
    for (size_t i = 0; i < COUNT_OF(per_axis) && !error; i++) {
        const struct value *value = &values[ *param = per_axis[i]];
        if (value->set && value->count > 3)
            error = error_new(CLSCHED_INVALID, "a PSF has at most three axes: z, y, x");
        else if (value->set && value->count != 1 && value->count != rank_of(values))
            error = error_new(CLSCHED_INVALID, "%s and shape have different numbers of axes",
                              PARAMS[per_axis[0]].name);
    }
    return error || !is_widefield(values) ? error : check_optics(values, param);
}

static struct error *psf_describe(struct op_call *call, struct layout *result)
{
    const struct value *values = call->values, *given = &values[SHAPE];
    int rank = rank_of(values), first = is_widefield(values) && values[WAVELENGTH].count > 1;
    size_t shape[MAX_RANK] = {(size_t)values[WAVELENGTH].count};
    for (int axis = 0; axis < rank; axis++)
        shape[first + axis] = given->set ? (size_t)given->integers[given->count == 1 ? 0 : axis]
                                         : 2 * (size_t)lround(default_reach(values, axis)) + 1;
    *result = layout_plain(DTYPE_FLOAT32, first + rank, shape);
    if (first)
        snprintf(result->axes, sizeof result->axes, "c%syx", rank == 3 ? "z" : "");
    if (is_widefield(values))
        memcpy(result->voxel, optics_of(values, 0).voxel, sizeof result->voxel);
    return NULL;
}

static double exponent(size_t at, size_t length, double sigma)
{
    size_t centre = length / 2;
    double distance = ((double)at - (double)centre) / sigma;
    return -0.5 * distance * distance;
}

static double sum_along(size_t length, double sigma)
{
    double sum = 0;
    for (size_t at = 0; at < length; at++)
        sum += exp(exponent(at, length, sigma));
    return sum;
}

static size_t gaussian_scratch(const struct op_call *call, const struct layout *layout,
                               const struct region *tile)
{
    (void)call;
    return tile->shape[layout->rank - 1] * sizeof(double);
}

/* A Gaussian is a product over its axes, and so is its sum. */
static struct error *gaussian_tile(const struct tile *tile)
{
    const struct value *values = tile->call->values;
    const struct layout *layout = &tile->layout;
    int last = layout->rank - 1;
    size_t width = tile->region.shape[last];
    double total = 1, *row = tile->scratch;
    for (int axis = 0; axis <= last; axis++)
        total *= sum_along(layout->shape[axis], scale_on(values, axis));
    for (size_t x = 0; x < width; x++)
        row[x] =
            exp(exponent(tile->region.start[last] + x, layout->shape[last], scale_on(values, last))) / total;
    for (size_t first = 0; first < tile->count; first += width) {
        double sum = 0;
        size_t rest = region_index(layout, &tile->region, first) / layout->shape[last];
        for (int axis = last - 1; axis >= 0; rest /= layout->shape[axis--])
            sum += exponent(rest % layout->shape[axis], layout->shape[axis], scale_on(values, axis));
        double factor = exp(sum);
        float *to = (float *)tile->data + first;
        if ((float)factor == 0)
            memset(to, 0, width * sizeof *to);
        else
            for (size_t x = 0; x < width; x++)
                to[x] = (float)(factor * row[x]);
    }
    return NULL;
}

static size_t widefield_scratch(const struct op_call *call, const struct layout *layout,
                                const struct region *tile)
{
    (void)tile;
    size_t shape[3], bytes = 0;
    spatial_shape(layout, shape);
    for (int channel = 0; channel < call->values[WAVELENGTH].count; channel++) {
        struct optics optics = optics_of(call->values, channel);
        bytes = MAX(bytes, widefield_scratch_bytes(&optics, shape));
    }
    return bytes;
}

/* The tile is the whole array. */
static struct error *widefield_tile(const struct tile *tile)
{
    const struct value *values = tile->call->values;
    size_t shape[3];
    spatial_shape(&tile->layout, shape);
    for (int channel = 0; channel < values[WAVELENGTH].count; channel++) {
        struct optics optics = optics_of(values, channel);
        widefield_fill(&optics, shape, tile->scratch,
                       (float *)tile->data + channel * shape[0] * shape[1] * shape[2]);
    }
    return NULL;
}

static struct error *psf_submit(struct op_call *call)
{
    if (!is_widefield(call->values))
        return op_produce(call, &(struct tile_source){"psf", gaussian_tile, gaussian_scratch});
    struct tile_source source = {"psf", widefield_tile, widefield_scratch, .whole_units = true};
    memcpy(source.unit, call->result->layout.shape, sizeof source.unit);
    return op_produce(call, &source);
}

const struct op OP_PSF = {
    .name = "psf",
    .help = "Makes a point spread function, centred on index n // 2, with sum 1.",
    .params = PARAMS,
    .check = psf_check,
    .describe = psf_describe,
    .submit = psf_submit,
};
