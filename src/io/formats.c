/* The table of formats, and what a name says about a file. */
#include "io/format.h"

#include "base/text.h"
#include "base/util.h"

#include <string.h>
#include <strings.h>

#define BY_FIJI "open it in Fiji and save each stack as a TIFF"
#define BY_PYTHON(module) "load it with " module " in Python and save it with numpy.save"

struct kind {
    const char *extensions; /* separated by spaces */
    const char *name;
    const struct format *format; /* NULL for a foreign image */
    const char *advice;          /* how to convert a foreign image */
    bool folder;
};

/* The first match counts, so ".ome.tif" comes before ".tif". */
static const struct kind KINDS[] = {
    {".ome.tif .ome.tiff .ome.btf .ome.tf2 .ome.tf8", "OME-TIFF", NULL, BY_FIJI},
    {".tif .tiff .btf .tf2 .tf8", "TIFF", &FORMAT_TIFF},
    {".npy", "NumPy", &FORMAT_NPY},
    {".ome.zarr .zarr", "Zarr", NULL, BY_PYTHON("zarr"), .folder = true},
    {".n5", "N5", NULL, BY_FIJI, .folder = true},
    {".h5 .hdf5 .hdf .he5", "HDF5", NULL, BY_PYTHON("h5py")},
    {".mat", "MATLAB", NULL, BY_PYTHON("scipy.io or h5py")},
    {".npz", "zipped NumPy", NULL, BY_PYTHON("numpy.load")},
    {".raw", "raw data", NULL, BY_PYTHON("numpy.fromfile")},
    {".ims", "Imaris", NULL, BY_FIJI},
    {".czi .lsm .zvi", "Zeiss", NULL, BY_FIJI},
    {".nd2", "Nikon", NULL, BY_FIJI},
    {".lif .lof", "Leica", NULL, BY_FIJI},
    {".oib .oif .oir .vsi", "Olympus", NULL, BY_FIJI},
    {".dv .r3d", "DeltaVision", NULL, BY_FIJI},
    {".stk", "MetaMorph", NULL, BY_FIJI},
    {".ics .ids", "ICS", NULL, BY_FIJI},
    {".mrc", "MRC", NULL, BY_FIJI},
    {".nii .nii.gz", "NIfTI", NULL, BY_FIJI},
    {".nrrd", "NRRD", NULL, BY_FIJI},
    {".dcm", "DICOM", NULL, BY_FIJI},
    {".fits", "FITS", NULL, BY_FIJI},
    {".png", "PNG", NULL, BY_FIJI},
    {".jpg .jpeg .jp2", "JPEG", NULL, BY_FIJI},
    {".bmp", "BMP", NULL, BY_FIJI},
    {".gif", "GIF", NULL, BY_FIJI},
};

/* `*stem` is where the extension starts, or where the name ends if there is no match. */
static const struct kind *find_kind(const char *path, size_t *stem)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        for (const char *next = kind->extensions; *next; next += strspn(next, " ")) {
            size_t size = strcspn(next, " ");
            if (size < length && strncasecmp_l(path + length - size, next, size, text_locale()) == 0) {
                *stem = length - size;
                return kind;
            }
            next += size;
        }
    }
    *stem = length;
    return NULL;
}

static const struct kind *kind_of(const char *path, bool is_folder)
{
    size_t stem;
    const struct kind *kind = find_kind(path, &stem);
    return kind && kind->folder == is_folder ? kind : NULL;
}

enum io_entry io_classify(const char *path, bool is_folder)
{
    const struct kind *kind = kind_of(path, is_folder);
    if (!kind)
        return is_folder ? IO_FOLDER : IO_OTHER;
    return kind->format ? IO_IMAGE : IO_FOREIGN_IMAGE;
}

size_t io_stem_length(const char *file_name)
{
    size_t stem;
    find_kind(file_name, &stem);
    return stem;
}

struct error *format_for_reading(const char *path, bool is_folder, const struct format **format)
{
    const struct kind *kind = kind_of(path, is_folder);
    if (!kind && is_folder)
        return error_new(CLSCHED_FAILED,
                         "a folder of slices cannot be read as one stack yet; join them "
                         "into one TIFF, such as with File > Import > Image Sequence in Fiji");
    if (!kind)
        return error_new(CLSCHED_FAILED, "not an image by its name, which should end in .tif, .tiff or .npy");
    if (!kind->format)
        return error_new(CLSCHED_FAILED, "the %s format cannot be read yet; %s", kind->name, kind->advice);
    *format = kind->format;
    return NULL;
}

struct error *format_for_writing(const char *path, const struct format **format)
{
    size_t stem;
    const struct kind *kind = find_kind(path, &stem);
    if (!kind || path[strlen(path) - 1] == '/')
        return error_new(CLSCHED_INVALID,
                         "the name does not say which format to write; end it in .tif or .npy");
    if (!kind->format)
        return error_new(CLSCHED_INVALID, "the %s format cannot be written yet; use a plain .tif or .npy",
                         kind->name);
    *format = kind->format;
    return NULL;
}
