/* TIFF has only pages. What they mean is in the first one's ImageDescription, in each program's own way. */
#include "io/tiff/tiff.h"

#include "base/text.h"
#include "base/util.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPLIT_IT "save each channel and time point as a TIFF of its own, such as with Fiji"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- ImageJ: lines of key=value ---- */

/* `key` is as "\nimages=". */
static const char *imagej_value(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? line + strlen(key) : NULL;
}

static size_t imagej_count(const char *text, const char *key)
{
    const char *value = imagej_value(text, key);
    return value ? strtoull(value, NULL, 10) : 0;
}

/* The micrometres in an axis's unit, or 0 for "pixel" and the like. */
static double imagej_unit(const char *text, const char *key)
{
    static const struct {
        const char *name;
        double micrometres;
    } UNITS[] = {{"um", 1},        {"micron", 1}, {"microns", 1},   {"micrometer", 1}, {"\\u00B5m", 1},
                 {"\xC2\xB5m", 1}, {"\xB5m", 1},  {"\xCE\xBCm", 1}, {"nm", 1e-3},      {"mm", 1e3},
                 {"cm", 1e4},      {"m", 1e6},    {"meter", 1e6},   {"inch", 25400}};
    const char *unit = imagej_value(text, key);
    if (!unit)
        unit = imagej_value(text, "\nunit=");
    for (size_t i = 0; unit && i < COUNT_OF(UNITS); i++)
        if (strcspn(unit, "\r\n") == strlen(UNITS[i].name) && starts_with(unit, UNITS[i].name))
            return UNITS[i].micrometres;
    return 0;
}

static double size_or_unknown(double size)
{
    return isfinite(size) && size > 0 ? size : 0;
}

static double pixel_size(TIFF *tiff, uint32_t tag, double unit)
{
    float resolution = 0;
    if (!TIFFGetField(tiff, tag, &resolution) || !(resolution > 0) || size_or_unknown(unit / resolution) == 0)
        return 0;
    /* libtiff keeps a float, so the digits after the seventh are noise. */
    double size = unit / resolution, scale = pow(10, 6 - floor(log10(size)));
    return round(size * scale) / scale;
}

static struct error *read_imagej(TIFF *tiff, const char *text, struct description *description)
{
    size_t channels = imagej_count(text, "\nchannels="), frames = imagej_count(text, "\nframes=");
    if (channels > 1 || frames > 1)
        return error_new(
            CLSCHED_FAILED,
            "an ImageJ hyperstack or time series (channels=%zu, frames=%zu) cannot be read yet; " SPLIT_IT
            "%s",
            MAX(channels, 1), MAX(frames, 1),
            channels > 1 && !imagej_count(text, "\nslices=")
                ? ". If it is a z stack from tifffile, save it with metadata={'axes': 'ZYX'}"
                : "");
    size_t images = imagej_count(text, "\nimages="), slices = imagej_count(text, "\nslices=");
    description->pages = MAX(images, slices);
    /* ImageJ leaves out a spacing of 1. */
    const char *spacing = imagej_value(text, "\nspacing=");
    double depth = spacing ? fabs(strtod_l(spacing, NULL, text_locale())) : description->pages > 1;
    description->voxel[0] = size_or_unknown(depth * imagej_unit(text, "\nzunit="));
    description->voxel[1] = pixel_size(tiff, TIFFTAG_YRESOLUTION, imagej_unit(text, "\nyunit="));
    description->voxel[2] = pixel_size(tiff, TIFFTAG_XRESOLUTION, imagej_unit(text, "\nunit="));
    return NULL;
}

bool description_write(TIFF *tiff, const struct layout *stack)
{
    const double *voxel = stack->voxel;
    bool scaled = voxel[0] > 0 || voxel[1] > 0 || voxel[2] > 0;
    char *text = text_format(scaled ? "ImageJ=1.11a\nimages=%zu\nslices=%zu\nunit=micron\nspacing=%.15g\n"
                                    : "ImageJ=1.11a\nimages=%zu\nslices=%zu\n",
                             stack->shape[0], stack->shape[0], voxel[0]);
    bool done = text && TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text) &&
                TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE) &&
                (voxel[1] <= 0 || TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / voxel[1])) &&
                (voxel[2] <= 0 || TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / voxel[2]));
    free(text);
    return done;
}

/* ---- tifffile: {"shape": [32, 64, 64], "axes": "ZYX"}, or shape=(32,64,64) from old versions ---- */

/* What follows the key, its colon and its value's opening mark, or NULL. */
static const char *json_value(const char *text, const char *key, char opening)
{
    const char *at = *text == '{' ? strstr(text, key) : NULL;
    if (!at)
        return NULL;
    at += strlen(key);
    at += strspn(at, ": ");
    return *at == opening ? at + 1 : NULL;
}

/* tifffile's letters for an axis that it knows nothing about are Q and I. */
static bool is_spatial(char letter, char *previous)
{
    letter = (char)toupper((unsigned char)letter);
    if (letter == 'Q' || letter == 'I')
        return true;
    bool in_order = letter >= 'X' && letter < *previous;
    *previous = letter;
    return in_order;
}

static struct error *read_shaped(const char *shape, const char *axes, const struct layout *plane,
                                 struct description *description)
{
    size_t count = 1, named = axes ? strcspn(axes, "\"") : 0;
    int real = 0;
    char previous = 'Z' + 1;
    for (size_t axis = 0; isdigit((unsigned char)*(shape += strspn(shape, ", "))); axis++) {
        char *end;
        size_t length = strtoull(shape, &end, 10);
        shape = end;
        count = saturating_multiply(count, length);
        real += length > 1;
        if (length > 1 && axis < named && !is_spatial(axes[axis], &previous))
            return error_new(CLSCHED_FAILED,
                             "a TIFF with the axes %.*s cannot be read yet, only ZYX; " SPLIT_IT,
                             (int)MIN(named, 16), axes);
    }
    /* The pages can stand for one axis, besides those of the plane. */
    if (real > 1 + (plane->shape[0] > 1) + (plane->shape[1] > 1))
        return error_new(CLSCHED_FAILED,
                         "a TIFF of %d axes cannot be read yet; save the array as .npy, or " SPLIT_IT, real);
    /* A stack that was written page by page gives each page a shape of its own. */
    size_t pages = divide_up(count, layout_count(plane));
    description->pages = pages > 1 ? pages : 0;
    return NULL;
}

/* ---- Programs whose pages may be channels, time points or whole stacks ---- */

static const char *foreign_dialect(TIFF *tiff, const char *text)
{
    static const struct {
        uint32_t tag;
        const char *name;
    } PRIVATE_TAGS[] = {{33629, "MetaMorph STK"}, {34361, "FluoView TIFF"}, {34412, "Zeiss LSM"}};
    if (strstr(text, "<OME") || strstr(text, ":OME"))
        return "OME-TIFF";
    if (starts_with(text, "frameNumbers") || starts_with(text, "state.") || strstr(text, "scanimage.SI"))
        return "ScanImage TIFF";
    /* libtiff knows of a private tag only once it has met it. */
    for (size_t i = 0; i < COUNT_OF(PRIVATE_TAGS); i++) {
        const TIFFField *field = TIFFFindField(tiff, PRIVATE_TAGS[i].tag, TIFF_ANY);
        if (field && TIFFFieldIsAnonymous(field))
            return PRIVATE_TAGS[i].name;
    }
    return NULL;
}

struct error *description_read(TIFF *tiff, const struct layout *plane, struct description *description)
{
    *description = (struct description){0};
    const char *text = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || !text)
        text = "";
    const char *dialect = foreign_dialect(tiff, text);
    if (dialect)
        return error_new(CLSCHED_FAILED, "%s cannot be read yet; " SPLIT_IT, dialect);
    if (starts_with(text, "ImageJ=") || starts_with(text, "SCIFIO="))
        return read_imagej(tiff, text, description);
    const char *shape =
        starts_with(text, "shape=(") ? strchr(text, '(') + 1 : json_value(text, "\"shape\"", '[');
    return shape ? read_shaped(shape, json_value(text, "\"axes\"", '"'), plane, description) : NULL;
}
