/* Image files, read and written by regions. The extension picks the format: see io/formats.c. Every message
 * starts with the file's path. A region's elements are in C order and in the machine's byte order. */
#ifndef IO_IO_H
#define IO_IO_H

#include "array/layout.h"
#include "io/output.h"

/* The formats and codecs of this build, for a person to read. */
extern const char IO_BUILT_IN[];

/* ---- Names, in any letter case ---- */

/* IO_FOREIGN_IMAGE is an image in a format that io_open refuses, saying how to convert it. */
enum io_entry { IO_IMAGE, IO_FOREIGN_IMAGE, IO_FOLDER, IO_OTHER };

/* Goes by the name alone, except that a folder with Zarr's metadata in it is an image under any name. */
enum io_entry io_classify(const char *path, bool is_folder);

/* The length of the name without its format's extension, such as ".npy" or ".ome.tif". */
size_t io_stem_length(const char *file_name);

/* ---- Reading ---- */

/* Holds no file descriptor between calls, so any number may be open. Safe from several threads. */
struct io_reader;

struct io_description {
    struct layout layout; /* axes of length 1 are left out */
    size_t scratch;       /* the bytes of working memory that each io_read needs */

    /* For each axis, the shape of what is decoded whole to get any element of it: a strip, a tile or a Zarr
     * chunk. Regions that cut through one repeat work. All 1 for plain data, and never longer than the axis.
     */
    size_t chunk[MAX_RANK];
};

/* What the user knows and the file does not say. A zeroed one says nothing. */
struct io_request {
    const char *dataset; /* which of several images */
    const char *axes;    /* new letters, in any order, for the axes that the image would otherwise have */
    struct {
        int rank; /* 0 unless the file is raw data */
        size_t shape[MAX_RANK];
        enum dtype dtype;
        bool fortran, big_endian;
        uint64_t offset; /* bytes to skip */
    } raw;
};

/* Says why these letters would suit no image. */
struct error *io_check_axes(const char *axes);

/* Reads the header, and checks that all the data lies inside the file. */
struct error *io_open(const char *path, struct io_reader **reader);
struct error *io_open_with(const char *path, const struct io_request *request, struct io_reader **reader);

const struct io_description *io_describe(const struct io_reader *reader);

/* `to` and `scratch` are aligned for the dtype. Fails if the file has changed since io_open. */
struct error *io_read(const struct io_reader *reader, const struct region *region, void *to, void *scratch);

/* NULL is ignored. */
void io_close(struct io_reader *reader);

/* ---- Writing ---- */

/* Several threads may call io_write at once, on disjoint regions, in any order. Nothing appears under its
 * path before io_commit. */
struct io_writer;

/* IO_AUTOMATIC is what is usual for the format. */
enum io_compression { IO_UNCOMPRESSED, IO_DEFLATE, IO_LZW, IO_ZSTD, IO_BLOSC, IO_AUTOMATIC };

/* In the order of the enum, and ending with NULL. */
extern const char *const IO_COMPRESSIONS[];

struct io_options {
    enum io_compression compression;
    struct output_rules rules;
    const char *lent; /* as for output_open_folder */
};

/* Says why io_create would refuse, without touching the file system. `layout` is NULL if not yet known. */
struct error *io_check_output(const char *path, const struct layout *layout,
                              const struct io_options *options);

/* Whether an output of that name is a folder of chunks. */
bool io_writes_folder(const char *path);

/* What a writer asks of the regions that it is given. */
struct io_demands {
    size_t chunk[MAX_RANK]; /* each starts and ends on multiples of this, or at the array's end */
    size_t scratch;         /* the bytes of working memory for each io_write; a multiple of 8 */
    bool is_folder;         /* each chunk is a file, and may be written again */
    bool is_plain;          /* it takes at least as much of the disk as the elements do */
};

/* For an output that passed io_check_output. A compressed one asks for whole strips or chunks. */
struct io_demands io_output_demands(const char *path, const struct layout *layout,
                                    const struct io_options *options);

/* Whether `options->lent`, an unfinished folder for `path`, still has what was written of the region. */
bool io_lent_holds(const char *path, const struct layout *layout, const struct io_options *options,
                   const struct region *region);

struct error *io_create(const char *path, const struct layout *layout, const struct io_options *options,
                        struct io_writer **writer);

/* Each element is written once, in regions that meet the demands. `scratch` is aligned for the dtype. */
struct error *io_write(struct io_writer *writer, const struct region *region, const void *from,
                       void *scratch);

/* Counts a region that is in the lent folder already. */
void io_skip(struct io_writer *writer, const struct region *region);

/* Gives the whole file its name. Frees the writer, also on failure. */
struct error *io_commit(struct io_writer *writer);

/* Frees the writer and leaves no file. NULL is ignored. */
void io_discard(struct io_writer *writer);

#endif
