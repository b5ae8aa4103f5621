/* One picture of three maximum projections: from the top, with the view along y below it and the view along
 * x to its right. A single plane has only the first. */
#include "base/util.h"
#include "io/output.h"
#include "ops/projection.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { PATH };

static const struct param PARAMS[] = {
    [PATH] = {"path", PARAM_OUTPUT_PATH, .required = true, .help = "ends in .png; folders are created"},
    {NULL},
};

enum {
    LEAST_SIDE = 512, /* pixels along the longest axis */
    MOST_SIDE = PROJECTION_MOST_BINS,
    GAP = 4,
    GAP_GREY = 96,
    SAMPLES = 1 << 14, /* from which the contrast is chosen */
};

/* The bins of each axis are drawn on `pixels`. */
struct sheet {
    struct projection projection;
    size_t pixels[3];
    int view_count;
    png_image png;
};

static void measure_axes(const struct layout *layout, struct sheet *sheet)
{
    /* Only the depth is stretched to scale, and only so far that the other views stay legible. */
    bool scaled = layout->voxel[Z] > 0 && layout->voxel[X] > 0;
    double extent[3] = {scaled ? fmin(fmax(layout->voxel[Z] / layout->voxel[X], 0.125), 8) : 1, 1, 1};
    double longest = 1;
    size_t *length = sheet->projection.length;
    for (int axis = Z; axis <= X; axis++) {
        int unnamed = layout->rank - 3 + axis;
        length[axis] = *layout->axes ? layout_length(layout, "zyx"[axis])
                       : unnamed < 0 ? 1
                                     : layout->shape[unnamed];
        extent[axis] *= (double)length[axis];
        longest = fmax(longest, extent[axis]);
    }
    double zoom = longest > MOST_SIDE ? MOST_SIDE / longest : ceil(LEAST_SIDE / longest);
    for (int axis = Z; axis <= X; axis++) {
        sheet->pixels[axis] = (size_t)fmax(round(extent[axis] * zoom), 1);
        sheet->projection.bins[axis] = MIN(length[axis], sheet->pixels[axis]);
    }
}

static struct sheet plan_sheet(const struct layout *layout)
{
    struct sheet sheet = {0};
    measure_axes(layout, &sheet);
    bool deep = sheet.projection.length[Z] > 1;
    sheet.view_count = deep ? VIEWS : 1;
    size_t margin = deep ? GAP + sheet.pixels[Z] : 0;
    sheet.png = (png_image){.version = PNG_IMAGE_VERSION,
                            .width = (png_uint_32)(sheet.pixels[X] + margin),
                            .height = (png_uint_32)(sheet.pixels[Y] + margin),
                            .format = PNG_FORMAT_GRAY,
                            .flags = PNG_IMAGE_FLAG_FAST};
    return sheet;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct contrast {
    double black, white;
};

/* A thousandth saturates at each end, so that a few hot pixels do not leave the rest black. */
static struct contrast choose_contrast(const struct sheet *sheet, const double *maxima, double *samples)
{
    struct contrast full = {INFINITY, -INFINITY};
    size_t bins = projection_start(&sheet->projection, sheet->view_count);
    size_t count = 0, step = divide_up(bins, SAMPLES) | 1;
    for (size_t i = 0; i < bins; i++) {
        if (!isfinite(maxima[i]))
            continue;
        full = (struct contrast){MIN(full.black, maxima[i]), MAX(full.white, maxima[i])};
        if (i % step == 0)
            samples[count++] = maxima[i];
    }
    if (count == 0)
        return full;
    qsort(samples, count, sizeof *samples, compare_doubles);
    struct contrast usual = {samples[count / 1000], samples[count - 1 - count / 1000]};
    return usual.white > usual.black ? usual : full;
}

static png_byte grey(double value, struct contrast contrast)
{
    if (!isfinite(value))
        return 0;
    if (contrast.white == contrast.black)
        return value == 0 ? 0 : 128;
    double share = (value - contrast.black) / (contrast.white - contrast.black);
    return (png_byte)lrint(255 * MIN(MAX(share, 0), 1));
}

static void draw_view(const struct sheet *sheet, int view, const double *maxima, struct contrast contrast,
                      png_byte *picture)
{
    const size_t *bins = sheet->projection.bins, *pixels = sheet->pixels;
    int down = VIEW_AXES[view].down, across = VIEW_AXES[view].across;
    maxima += projection_start(&sheet->projection, view);
    picture += view == FRONT ? (pixels[Y] + GAP) * sheet->png.width : view == SIDE ? pixels[X] + GAP : 0;
    for (size_t row = 0; row < pixels[down]; row++, picture += sheet->png.width) {
        const double *from = maxima + row * bins[down] / pixels[down] * bins[across];
        for (size_t column = 0; column < pixels[across]; column++)
            picture[column] = grey(from[column * bins[across] / pixels[across]], contrast);
    }
}

/* Scratch holds the samples, the picture, and then the file. */
static size_t preview_scratch(const struct op_call *call, const struct layout *layout,
                              const struct region *tile)
{
    (void)call, (void)tile;
    struct sheet sheet = plan_sheet(layout);
    return SAMPLES * sizeof(double) + PNG_IMAGE_SIZE(sheet.png) + PNG_IMAGE_PNG_SIZE_MAX(sheet.png);
}

static struct error *save(struct sheet *sheet, const struct tile *tile)
{
    const char *path = tile->call->values[PATH].text;
    png_byte *picture = (png_byte *)tile->scratch + SAMPLES * sizeof(double);
    png_byte *file = picture + PNG_IMAGE_SIZE(sheet->png);
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(sheet->png);
    struct contrast contrast = choose_contrast(sheet, tile->carry, tile->scratch);
    memset(picture, GAP_GREY, PNG_IMAGE_SIZE(sheet->png));
    for (int view = 0; view < sheet->view_count; view++)
        draw_view(sheet, view, tile->carry, contrast, picture);
    if (!png_image_write_to_memory(&sheet->png, file, &size, 0, picture, 0, NULL))
        return error_new(CLSCHED_FAILED, "%s: cannot encode: %s", path, sheet->png.message);
    struct output output;
    struct error *error = output_open(&output, path, op_output_rules(tile->call));
    if (!error)
        error = output_append(&output, file, size);
    if (!error)
        error = output_commit(&output);
    output_discard(&output);
    return error;
}

static struct error *preview_tile(const struct tile *tile)
{
    struct sheet sheet = plan_sheet(&tile->layout);
    struct error *error = projection_add(&sheet.projection, tile, tile->carry);
    return error || !tile->last ? error : save(&sheet, tile);
}

static struct error *preview_check(const struct op_call *call, int *param)
{
    const char *path = call->values[PATH].text, *extension = strrchr(path, '.');
    *param = PATH;
    if (extension && strcasecmp(extension, ".png") == 0)
        return NULL;
    return error_new(CLSCHED_INVALID, "%s: a preview is a PNG, so its name must end in .png", path);
}

static struct disk_use preview_disk(const struct op_call *call)
{
    struct sheet sheet = plan_sheet(&call->inputs[0]->layout);
    return (struct disk_use){PNG_IMAGE_PNG_SIZE_MAX(sheet.png)};
}

static struct error *preview_submit(struct op_call *call)
{
    struct sheet sheet = plan_sheet(&call->inputs[0]->layout);
    struct tile_sink tiles = {"preview", preview_tile, preview_scratch};
    struct error *error =
        work_buffer(call->work, projection_start(&sheet.projection, VIEWS) * sizeof(double), &tiles.carry);
    return error ? error : op_consume(call, &tiles);
}

const struct op OP_PREVIEW = {
    .name = "preview",
    .help = "Writes a PNG of the maximum projections along z, y and x.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = 1,
    .is_sink = true,
    .check = preview_check,
    .disk = preview_disk,
    .submit = preview_submit,
};
