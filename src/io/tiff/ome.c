/* OME-XML as far as it needs no parser: recognising it, and writing it. */
#include "io/tiff/tiff.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

bool is_ome(const char *text)
{
    return !is_imagej(text) && *text != '{' && strchr(text, '<') &&
           (strstr(text, "<OME") || strstr(text, ":OME"));
}

#if !HAVE_EXPAT
struct error *ome_read(const struct ome_request *request, struct ome_image *image)
{
    (void)request, (void)image;
    return BUILT_WITHOUT("OME-TIFF", "expat");
}
#endif

const char *ome_type(enum dtype dtype)
{
    if (DTYPES[dtype].kind == 'f')
        return dtype == DTYPE_FLOAT32 ? "float" : "double";
    return DTYPES[dtype].size < 8 ? DTYPES[dtype].name : NULL;
}

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

/* Holds nothing but numbers of the user's, so there is nothing to escape. Sizes are in micrometres by
 * default. */
bool ome_write(TIFF *tiff, const struct layout *layout)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return false;
    locale_t previous = uselocale(text_locale());
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"" SCHEMA "\" "
        "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
        "xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\" Creator=\"clsched " CLSCHED_VERSION "\">"
        "<Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYZCT\" Type=\"%s\" BigEndian=\"%s\"",
        ome_type(layout->dtype), TIFFIsBigEndian(tiff) ? "true" : "false");
    for (int axis = 0; axis < MAX_RANK; axis++)
        fprintf(out, " Size%c=\"%zu\"", "TCZYX"[axis], layout -> shape[axis]);
    for (int axis = 0; axis < 3; axis++)
        if (layout->voxel[axis] > 0)
            fprintf(out, " PhysicalSize%c=\"%.15g\"", "ZYX"[axis], layout -> voxel[axis]);
    fputc('>', out);
    for (size_t channel = 0; channel < layout->shape[AXIS_C]; channel++)
        fprintf(out, "<Channel ID=\"Channel:0:%zu\" SamplesPerPixel=\"1\"/>", channel);
    fprintf(out, "<TiffData IFD=\"0\" PlaneCount=\"%zu\"/></Pixels></Image></OME>",
            layout->shape[AXIS_T] * layout->shape[AXIS_C] * layout->shape[AXIS_Z]);
    uselocale(previous);
    char *text = draft_end(&draft);
    bool done = text && TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text);
    free(text);
    return done;
}
