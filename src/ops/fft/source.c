/* The programs of the fused engine, one for each axis, and the twiddles that they read. */
#include "base/text.h"
#include "ops/fft/butterflies.h"
#include "ops/fft/design.h"

#include <math.h>
#include <stdlib.h>

extern const char CL_RICHARDSON_LUCY[], CL_FUSED_STAGES[], CL_FUSED_ROWS[], CL_FUSED_COLUMNS[];

static void define(FILE *out, const char *name, size_t value)
{
    fprintf(out, "#define %s %zu\n", name, value);
}

static size_t taps_on(const struct fused_design *design, int axis)
{
    return axis == filter_axis(&design->request) ? design->request.psf[axis] : 0;
}

static void write_sizes(FILE *out, const struct fused_design *design, int axis)
{
    const struct axis_design *own = &design->axes[axis];
    const size_t *n = design->request.grid.n;
    size_t plane = n[1] * n[2] / 2 / (size_t)design->lanes, width = (size_t)own->width;
    fprintf(out, "#define LANES %d\n#define FIRST %d\n#define MIDDLE %d\n#define LAST %d\n", design->lanes,
            own->first, own->middle, own->last);
    fprintf(out, "#define WIDTH %d\n#define THREADS %d\n#define GAP %d\n#define TWISTED %d\n", own->width,
            own->threads, own->gap, axis == 2);
    fprintf(out, "#define PITCH %d\n#define ACROSS %d\n", own->pitch, own->across);
    define(out, "PLANE", plane);
    if (axis == 2) {
        define(out, "HEIGHT", n[1]);
        define(out, "COLUMNS", (size_t)design->columns);
        fprintf(out, "#define MEASURED %s\n", design->request.short_pixels ? "ushort" : "float");
    } else {
        define(out, "STEP", axis ? width : plane);
        define(out, "GROUP_STEP", axis ? n[1] * width : width);
        define(out, "ROW", n[2] / 2);
        define(out, "TAPS", taps_on(design, axis));
        define(out, "HELD_TAPS", (size_t)own->held_taps);
    }
}

char *fused_source(const struct fused_design *design, int axis)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return NULL;
    const struct axis_design *own = &design->axes[axis];
    locale_t previous = uselocale(text_locale());
    write_sizes(out, design, axis);
    fprintf(out, "%s%s%s", CL_RICHARDSON_LUCY, CL_FUSED_STAGES, axis == 2 ? CL_FUSED_ROWS : CL_FUSED_COLUMNS);
    write_dft(out, "dft_first", own->first);
    write_dft(out, "dft_middle", own->middle);
    write_dft(out, "dft_last", own->last);
    if (own->across)
        write_dft(out, "dft_across", own->across);
    if (axis == 2)
        write_twist(out, own->first);
    uselocale(previous);
    return draft_end(&draft);
}

/* The table of an axis has at most four entries for each point. */
size_t fused_plan_bytes(const struct fft_grid *grid)
{
    return 4 * sizeof(cl_float2) * (grid->n[0] + grid->n[1] + grid->n[2] / 2);
}

static cl_float2 root_of_unity(double power, size_t order)
{
    double angle = -2 * M_PI * power / (double)order;
    return (cl_float2){{(float)cos(angle), (float)sin(angle)}};
}

/* For the first stage, with its share of the twist on x; for the middle stage; and for the PSF's taps, or on
 * x for the first stage of y. */
cl_float2 *fused_twiddles(const struct fused_design *design, int axis, size_t *count)
{
    const struct axis_design *own = &design->axes[axis];
    int stride = own->middle * own->last, spacing = own->first * own->middle;
    size_t length = axis_length(own);
    int height = axis == 2 && own->across ? (int)design->request.grid.n[1] : 0;
    *count = length + (size_t)(stride + height) + (taps_on(design, axis) ? length + (size_t)spacing : 0);
    cl_float2 *table = malloc(*count * sizeof *table), *next = table;
    if (!table)
        return NULL;
    for (int k = 0; k < own->first; k++)
        for (int b = 0; b < stride; b++)
            *next++ = root_of_unity(b * (axis == 2 ? k - 0.25 : k), length);
    for (int k = 0; k < own->middle; k++)
        for (int b = 0; b < own->last; b++)
            *next++ = root_of_unity(b * k, (size_t)stride);
    for (int j = 0; taps_on(design, axis) && j <= own->last; j++) {
        for (int b = 0; b < spacing; b++) {
            int bin = b / own->middle + b % own->middle * own->first;
            *next++ = root_of_unity(j * bin, length);
        }
    }
    for (int k = 0; height && k < own->across; k++)
        for (int b = 0; b < height / own->across; b++)
            *next++ = root_of_unity(b * k, (size_t)height);
    return table;
}
