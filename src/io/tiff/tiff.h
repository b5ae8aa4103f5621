/* What the files of the TIFF format share. A page is one plane, and is stored as chunks: strips or tiles. */
#ifndef IO_TIFF_TIFF_H
#define IO_TIFF_TIFF_H

#include "base/vec.h"
#include "io/format.h"

#include <tiffio.h>

/* ---- handle.c: libtiff, with its messages caught ---- */

/* Must stay in place while it is open. For one thread at a time. */
struct handle {
    TIFF *tiff;
    int fd;
    uint64_t position;
    struct {
        uint64_t offset;
        size_t size;
        char bytes[512];
    } ahead;             /* a directory is read in several small pieces */
    char complaint[200]; /* the first since the handle opened, or "" */
    int cause;           /* errno at that time */
    bool lost_data;      /* libtiff went on after a tag or pixels that it could not read */
};

/* No mmap, which turns a file that shrinks into SIGBUS; strips as they are stored; the header alone. */
#define READ_MODE "rmch"

/* `mode` is as for TIFFOpen. The handle never closes `fd`. */
struct error *handle_open(struct handle *handle, int fd, const char *mode);
void handle_close(struct handle *handle);

/* "WHAT: libtiff's complaint". */
NEVER_NULL struct error *handle_error(const struct handle *handle, const char *what);

/* The SampleFormat tag of each kind of dtype: 1 + its index here. */
#define SAMPLE_KINDS "uif"

/* ---- description.c: what ImageJ and tifffile say about the pages ---- */

struct description {
    size_t pages;    /* how many are promised, or 0 */
    double voxel[3]; /* as in a layout */
};

/* Reads the current page's description, and refuses a file whose pages are not one z stack. */
struct error *description_read(TIFF *tiff, const struct layout *plane, struct description *description);

/* For the first page of a zyx stack. False when libtiff fails or there is no memory. */
bool description_write(TIFF *tiff, const struct layout *stack);

/* ---- open.c and read.c ---- */

struct page {
    uint64_t directory; /* the offset of its tags */
    uint64_t pixels;    /* the offset of its plane if that is uncompressed and in one piece, else 0 */
};

/* A reader's state. Scratch holds one decoded chunk, then one as it is stored. */
struct stack {
    struct layout plane; /* yx, even where one of them has length 1 */
    bool swapped;
    VEC(struct page) pages;
    size_t decoded_bytes, stored_bytes; /* the most for a chunk of any page whose `pixels` is 0 */
};

/* How the current page is cut up. */
struct chunks {
    bool tiled;
    bool verbatim; /* stored as they are in memory, apart from byte order */
    size_t height, width, across, count;
    size_t row_bytes;
};

struct chunks chunks_of_page(TIFF *tiff, const struct layout *plane);

/* Decoded. Tiles are padded at the edges of the page, but the last strip is short. */
size_t chunk_bytes(const struct chunks *chunks, const struct layout *plane, size_t chunk);

struct error *tiff_open(struct io_reader *reader, int fd);
struct error *tiff_read(const struct io_reader *reader, int fd, const struct region *region, void *to,
                        void *scratch);
void tiff_close(void *state);

#endif
