/* One picture of three maximum projections: from the top, with the view along y below it and the view along
 * x to its right. A single plane has only the first. Channels and time points are projected too. */
#include "base/util.h"
#include "io/output.h"
#include "ops/tiles.h"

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

enum { Z, Y, X };

enum {
    LEAST_SIDE = 512, /* pixels along the longest axis */
    MOST_SIDE = 1024,
    GAP = 4,
    GAP_GREY = 96,
    BLOCK = 1024,
    SAMPLES = 1 << 14, /* from which the contrast is chosen */
};

struct view {
    int down, across; /* axes */
    size_t first;     /* its first bin among those of all views */
    size_t top, left;
};

/* Each axis has `length` voxels, whose maxima are kept in `bins`, and drawn on `pixels`. */
struct sheet {
    size_t length[3], bins[3], pixels[3];
    struct view views[3];
    int view_count;
    size_t bin_count;
    png_image png;
};

static void measure_axes(const struct layout *layout, struct sheet *sheet)
{
    /* Only the depth is stretched to scale, and only so far that the other views stay legible. */
    bool scaled = layout->voxel[Z] > 0 && layout->voxel[X] > 0;
    double extent[3] = {scaled ? fmin(fmax(layout->voxel[Z] / layout->voxel[X], 0.125), 8) : 1, 1, 1};
    double longest = 1;
    for (int axis = Z; axis <= X; axis++) {
        int unnamed = layout->rank - 3 + axis;
        sheet->length[axis] = *layout->axes ? layout_length(layout, "zyx"[axis])
                              : unnamed < 0 ? 1
                                            : layout->shape[unnamed];
        extent[axis] *= (double)sheet->length[axis];
        longest = fmax(longest, extent[axis]);
    }
    double zoom = longest > MOST_SIDE ? MOST_SIDE / longest : ceil(LEAST_SIDE / longest);
    for (int axis = Z; axis <= X; axis++) {
        sheet->pixels[axis] = (size_t)fmax(round(extent[axis] * zoom), 1);
        sheet->bins[axis] = MIN(sheet->length[axis], sheet->pixels[axis]);
    }
}

static struct sheet plan_sheet(const struct layout *layout)
{
    struct sheet sheet = {0};
    measure_axes(layout, &sheet);
    bool deep = sheet.length[Z] > 1;
    sheet.view_count = deep ? 3 : 1;
    sheet.views[0] = (struct view){Y, X};
    sheet.views[1] = (struct view){Z, X, .top = sheet.pixels[Y] + GAP};
    sheet.views[2] = (struct view){Y, Z, .left = sheet.pixels[X] + GAP};
    for (struct view *view = sheet.views; view < sheet.views + 3; view++) {
        view->first = sheet.bin_count;
        sheet.bin_count += sheet.bins[view->down] * sheet.bins[view->across];
    }
    size_t margin = deep ? GAP + sheet.pixels[Z] : 0;
    sheet.png = (png_image){.version = PNG_IMAGE_VERSION,
                            .width = (png_uint_32)(sheet.pixels[X] + margin),
                            .height = (png_uint_32)(sheet.pixels[Y] + margin),
                            .format = PNG_FORMAT_GRAY,
                            .flags = PNG_IMAGE_FLAG_FAST};
    return sheet;
}

/* NaN and infinities are passed over. */
static inline double larger(double value, double most)
{
    return MAX(value < INFINITY ? value : -INFINITY, most);
}

/* Puts the maxima of their bins in place of the voxels of a row from `x` on, and returns how many those are.
 */
static size_t fold_into_bins(const struct sheet *sheet, size_t x, double *values, size_t count)
{
    size_t length = sheet->length[X], bins = sheet->bins[X], rest = x * bins % length, folded = 0;
    for (size_t i = 0; i < count; rest -= length) {
        double most = -INFINITY;
        for (; rest < length && i < count; rest += bins)
            most = larger(values[i++], most);
        values[folded++] = most;
    }
    return folded;
}

/* Takes in `count` voxels of one row, from flat index `index` on. */
static VECTORISED void project_row(const struct sheet *sheet, size_t index, double *values, size_t count,
                                   double *maxima)
{
    const size_t *length = sheet->length, *bins = sheet->bins;
    size_t x = index % length[X], row = index / length[X], bin = x * bins[X] / length[X];
    size_t y = row % length[Y] * bins[Y] / length[Y], z = row / length[Y] % length[Z] * bins[Z] / length[Z];
    double *top = maxima + y * bins[X] + bin, *front = maxima + sheet->views[1].first + z * bins[X] + bin;
    double *side = maxima + sheet->views[2].first + y * bins[Z] + z, most = *side;
    if (bins[X] < length[X])
        count = fold_into_bins(sheet, x, values, count);
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        double value = larger(values[i], -INFINITY);
        top[i] = MAX(value, top[i]);
        front[i] = MAX(value, front[i]);
        most = MAX(value, most);
    }
    *side = most;
}

static void project_tile(const struct sheet *sheet, const struct tile *tile, double *maxima)
{
    size_t width = sheet->length[X] > 1 ? tile->region.shape[tile->layout.rank - 1] : 1;
    double values[BLOCK];
    for (size_t done = 0, count; done < tile->count; done += count) {
        count = MIN(width - done % width, BLOCK);
        dtype_to_doubles(tile->layout.dtype, tile->data, done, count, values);
        project_row(sheet, region_index(&tile->layout, &tile->region, done), values, count, maxima);
    }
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
    size_t bins = sheet->view_count == 1 ? sheet->views[1].first : sheet->bin_count;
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

static void draw(const struct sheet *sheet, const double *maxima, struct contrast contrast, png_byte *picture)
{
    const size_t *bins = sheet->bins, *pixels = sheet->pixels;
    memset(picture, GAP_GREY, PNG_IMAGE_SIZE(sheet->png));
    for (const struct view *view = sheet->views; view < sheet->views + sheet->view_count; view++) {
        int down = view->down, across = view->across;
        for (size_t row = 0; row < pixels[down]; row++) {
            const double *from = maxima + view->first + row * bins[down] / pixels[down] * bins[across];
            png_byte *to = picture + (view->top + row) * sheet->png.width + view->left;
            for (size_t column = 0; column < pixels[across]; column++)
                to[column] = grey(from[column * bins[across] / pixels[across]], contrast);
        }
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
    draw(sheet, tile->carry, choose_contrast(sheet, tile->carry, tile->scratch), picture);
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
    double *maxima = tile->carry;
    for (size_t i = 0; tile->first && i < sheet.bin_count; i++)
        maxima[i] = -INFINITY;
    project_tile(&sheet, tile, maxima);
    return tile->last ? save(&sheet, tile) : NULL;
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
    struct error *error = work_buffer(call->work, sheet.bin_count * sizeof(double), &tiles.carry);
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
