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

/* All that comes before the kernels. */
static void write_stages(FILE *out, const struct axis_design *own, int lanes, bool twisted)
{
    fprintf(out, "#define LANES %d\n#define FIRST %d\n#define MIDDLE %d\n#define LAST %d\n", lanes,
            own->first, own->middle, own->last);
    fprintf(out, "#define WIDTH %d\n#define THREADS %d\n#define GAP %d\n#define TWISTED %d\n", own->width,
            own->threads, own->gap, twisted);
    fprintf(out, "#define PITCH %d\n#define ACROSS %d\n", own->pitch, own->across);
    fprintf(out, "%s%s", CL_RICHARDSON_LUCY, CL_FUSED_STAGES);
    locale_t previous = uselocale(text_locale());
    write_dft(out, "dft_first", own->first);
    write_dft(out, "dft_middle", own->middle);
    write_dft(out, "dft_last", own->last);
    if (own->across)
        write_dft(out, "dft_across", own->across);
    if (twisted)
        write_twist(out, own->first);
    uselocale(previous);
}

static void write_sizes(FILE *out, const struct fused_design *design, int axis)
{
    const struct axis_design *own = &design->axes[axis];
    const size_t *n = design->request.grid.n;
    size_t plane = n[1] * n[2] / 2 / (size_t)design->lanes, width = (size_t)own->width;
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
    write_stages(out, &design->axes[axis], design->lanes, axis == 2);
    write_sizes(out, design, axis);
    fputs(axis == 2 ? CL_FUSED_ROWS : CL_FUSED_COLUMNS, out);
    return draft_end(&draft);
}

char *stages_source(const struct axis_design *axis, size_t points, const char *kernels)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return NULL;
    write_stages(out, axis, 8, false);
    define(out, "POINTS", points);
    fputs(kernels, out);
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

/* For the first stage, with its share of any twist, and for the middle stage. It has room for `more`. */
static cl_float2 *start_twiddles(const struct axis_design *own, bool twisted, size_t more, size_t *count)
{
    int stride = own->middle * own->last;
    *count = axis_length(own) + (size_t)stride + more;
    cl_float2 *table = malloc(*count * sizeof *table), *next = table;
    if (!table)
        return NULL;
    for (int k = 0; k < own->first; k++)
        for (int b = 0; b < stride; b++)
            *next++ = root_of_unity(b * (twisted ? k - 0.25 : k), axis_length(own));
    for (int k = 0; k < own->middle; k++)
        for (int b = 0; b < own->last; b++)
            *next++ = root_of_unity(b * k, (size_t)stride);
    return table;
}

cl_float2 *stages_twiddles(const struct axis_design *axis, size_t *count)
{
    return start_twiddles(axis, false, 0, count);
}

/* After the stages' own come those for the PSF's taps, or on x those for the first stage of y. */
cl_float2 *fused_twiddles(const struct fused_design *design, int axis, size_t *count)
{
    const struct axis_design *own = &design->axes[axis];
    int spacing = own->first * own->middle,
        height = axis == 2 && own->across ? (int)design->request.grid.n[1] : 0;
    size_t length = axis_length(own),
           more = (size_t)height + (taps_on(design, axis) ? length + (size_t)spacing : 0);
    cl_float2 *table = start_twiddles(own, axis == 2, more, count);
    if (!table)
        return NULL;
    cl_float2 *next = table + *count - more;
    for (int j = 0; taps_on(design, axis) && j <= own->last; j++)
        for (int b = 0; b < spacing; b++)
            *next++ = root_of_unity(j * axis_first_bin(own, b), length);
    for (int k = 0; height && k < own->across; k++)
        for (int b = 0; b < height / own->across; b++)
            *next++ = root_of_unity(b * k, (size_t)height);
    return table;
}
