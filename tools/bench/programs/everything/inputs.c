#include "everything.h"

#include "array/convert.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More than any codec looks back over. */
enum { PERIOD = 3000017 };

static double between(uint64_t *seed, double least, double most)
{
    return least + (most - least) * random_unit(seed);
}

/* The public dtypes count from 1. */
static const struct dtype_info *info_of(clsched_dtype dtype)
{
    return &DTYPES[dtype - 1];
}

size_t bytes_of(const clsched_array *array)
{
    return array ? clsched_array_count(array) * info_of(clsched_array_layout(array).dtype)->size : 0;
}

/* A slow swell with noise on it, as a camera gives, and within any dtype. */
static void *draw_values(uint64_t *seed, clsched_dtype dtype, size_t count)
{
    size_t size = info_of(dtype)->size, period = MIN(count, PERIOD);
    double *swell = allocate((long)period, sizeof *swell), wave = between(seed, 0.01, 0.05);
    for (size_t i = 0; i < period; i++)
        swell[i] = floor(60 + 40 * sin(wave * (double)i) + between(seed, 0, 24));
    char *values = allocate((long)count, size);
    convert_elements(DTYPE_FLOAT64, swell, (enum dtype)(dtype - 1), values, period, false);
    for (size_t at = period; at < count; at += period)
        memcpy(values + at * size, values, MIN(period, count - at) * size);
    free(swell);
    return values;
}

static clsched_array *draw_second(const struct inputs *inputs, uint64_t *seed, enum second second)
{
    const size_t *shape = inputs->layout.shape;
    if (second == SECOND_PLANE) {
        float *plane = draw_values(seed, CLSCHED_FLOAT32, shape[1] * shape[2]);
        clsched_array *array =
            clsched_array_new(inputs->s, CLSCHED_LAYOUT(CLSCHED_FLOAT32, {shape[1], shape[2]}), plane);
        free(plane);
        return array;
    }
    char lengths[64], sigma[64];
    int deep = (int)between(seed, 2, MIN(16, (double)shape[0] / 3)),
        wide = (int)between(seed, 2, MIN(16, (double)shape[1] / 6));
    snprintf(lengths, sizeof lengths, "%d,%d,%d", 2 * deep + 1, 2 * wide + 1, 2 * wide + 1);
    snprintf(sigma, sizeof sigma, "%g,%g,%g", deep / 3.0, wide / 3.0, wide / 3.0);
    return clsched_op(inputs->s,
                      CLSCHED_OP("psf", .settings = CLSCHED_SET({"shape", lengths}, {"sigma", sigma})));
}

struct inputs inputs_draw(clsched *s, uint64_t seed, double elements, enum second second, bool only_float32)
{
    static const clsched_dtype DRAWN[] = {CLSCHED_UINT8, CLSCHED_UINT16,  CLSCHED_UINT16,  CLSCHED_INT16,
                                          CLSCHED_INT32, CLSCHED_FLOAT32, CLSCHED_FLOAT32, CLSCHED_FLOAT64};
    clsched_dtype dtype = DRAWN[random_next(&seed) % COUNT_OF(DRAWN)];
    elements *= between(&seed, 0.8, 1.2);
    double depth = cbrt(elements) * between(&seed, 0.15, 0.6),
           height = sqrt(elements / depth) * between(&seed, 0.7, 1.4);
    struct inputs inputs = {s,
                            {only_float32 ? CLSCHED_FLOAT32 : dtype,
                             {(size_t)depth, (size_t)height, (size_t)(elements / depth / height)}}};
    const size_t *shape = inputs.layout.shape;
    inputs.count = shape[0] * shape[1] * shape[2];
    inputs.values = draw_values(&seed, inputs.layout.dtype, inputs.count);
    inputs.a = clsched_array_new(s, &inputs.layout, inputs.values);
    inputs.bytes = bytes_of(inputs.a);
    clsched_write(inputs.a, "a.npy", CLSCHED_SET({"overwrite", "true"}));
    if (second) {
        inputs.b = draw_second(&inputs, &seed, second);
        clsched_write(inputs.b, "b.npy", CLSCHED_SET({"overwrite", "true"}));
    }
    ours_wait(s);
    int length = snprintf(inputs.text, sizeof inputs.text, "%zux%zux%zu %s", shape[0], shape[1], shape[2],
                          info_of(inputs.layout.dtype)->name);
    clsched_layout psf = clsched_array_layout(inputs.b);
    if (second == SECOND_PSF)
        snprintf(inputs.text + length, sizeof inputs.text - (size_t)length, " * %zux%zu", psf.shape[0],
                 psf.shape[1]);
    return inputs;
}

void inputs_free(struct inputs *inputs)
{
    clsched_array_release(inputs->a);
    clsched_array_release(inputs->b);
    free(inputs->values);
}
