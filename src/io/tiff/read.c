/* Reads regions of a TIFF. Each call that decodes has a libtiff handle of its own, so threads share nothing.
 */
#include "io/tiff/tiff.h"

#include "base/file.h"
#include "base/util.h"
#include "io/raw.h"

#include <string.h>

struct decoder {
    const struct stack *stack;
    int fd;
    struct handle handle; /* opened for the first page that needs it */
    struct chunks chunks; /* of the current page */
    struct region window; /* what is wanted of each plane */
    char *scratch;
};

static struct error *decode_chunk(struct decoder *decoder, uint32_t chunk, void *to)
{
    const struct stack *stack = decoder->stack;
    TIFF *tiff = decoder->handle.tiff;
    uint64_t offset = TIFFGetStrileOffset(tiff, chunk);
    size_t bytes = chunk_bytes(&decoder->chunks, &stack->plane, chunk);
    if (decoder->chunks.verbatim) {
        size_t count = bytes / DTYPES[stack->plane.dtype].size;
        struct layout flat = layout_plain(stack->plane.dtype, 1, &count);
        struct region whole = layout_whole(&flat);
        return raw_read(decoder->fd, offset, &flat, &whole, stack->swapped, to);
    }
    size_t stored = TIFFGetStrileByteCount(tiff, chunk);
    if (stored > stack->stored_bytes)
        return error_new(CLSCHED_IO, "it changed after the header was read");
    char *encoded = decoder->scratch + stack->decoded_bytes;
    struct error *error = file_read_at(decoder->fd, encoded, stored, offset);
    if (!error && (!TIFFReadFromUserBuffer(tiff, chunk, encoded, (tmsize_t)stored, to, (tmsize_t)bytes) ||
                   decoder->handle.lost_data))
        error = handle_error(&decoder->handle, "its pixels are damaged");
    return error;
}

/* Puts what the window holds of the chunk whose corner is at (top, left) into `to`, the window's memory. */
static struct error *read_chunk(struct decoder *decoder, size_t top, size_t left, char *to)
{
    const struct chunks *chunks = &decoder->chunks;
    const struct layout *plane = &decoder->stack->plane;
    const size_t *start = decoder->window.start, *shape = decoder->window.shape;
    size_t size = DTYPES[plane->dtype].size;
    size_t y = MAX(top, start[0]), rows = MIN(top + chunks->height, start[0] + shape[0]) - y;
    size_t x = MAX(left, start[1]), columns = MIN(left + chunks->width, start[1] + shape[1]) - x;
    uint32_t chunk = (uint32_t)(top / chunks->height * chunks->across + left / chunks->width);
    to += ((y - start[0]) * shape[1] + x - start[1]) * size;
    if (columns == shape[1] && rows * columns * size == chunk_bytes(chunks, plane, chunk))
        return decode_chunk(decoder, chunk, to);

    struct error *error = decode_chunk(decoder, chunk, decoder->scratch);
    const char *from = decoder->scratch + (y - top) * chunks->row_bytes + (x - left) * size;
    for (size_t row = 0; row < rows && !error; row++)
        memcpy(to + row * shape[1] * size, from + row * chunks->row_bytes, columns * size);
    return error;
}

static struct error *decode_page(struct decoder *decoder, const struct page *page, char *to)
{
    struct error *error = decoder->handle.tiff ? NULL : handle_open(&decoder->handle, decoder->fd, READ_MODE);
    if (error)
        return error;
    if (!TIFFSetSubDirectory(decoder->handle.tiff, page->directory))
        return handle_error(&decoder->handle, "its tags are damaged");
    struct chunks chunks = decoder->chunks = chunks_of_page(decoder->handle.tiff, &decoder->stack->plane);
    if (chunk_bytes(&chunks, &decoder->stack->plane, 0) > decoder->stack->decoded_bytes)
        return error_new(CLSCHED_IO, "it changed after the header was read");
    const size_t *start = decoder->window.start, *shape = decoder->window.shape;
    size_t first_top = start[0] - start[0] % chunks.height, first_left = start[1] - start[1] % chunks.width;
    for (size_t top = first_top; top < start[0] + shape[0]; top += chunks.height)
        for (size_t left = first_left; left < start[1] + shape[1] && !error; left += chunks.width)
            error = read_chunk(decoder, top, left, to);
    return error;
}

/* Puts back the axes of length 1 that the layout leaves out. */
static struct region on_axes(const char *letters, const struct layout *layout, const struct region *region)
{
    struct region result = {0};
    for (int i = 0; letters[i]; i++) {
        int axis = layout_axis(layout, letters[i]);
        result.start[i] = axis < 0 ? 0 : region->start[axis];
        result.shape[i] = axis < 0 ? 1 : region->shape[axis];
    }
    return result;
}

struct error *tiff_read(const struct io_reader *reader, int fd, const struct region *region, void *to,
                        void *scratch)
{
    const struct stack *stack = reader->state;
    const struct layout *layout = &reader->description.layout;
    struct region pages = on_axes("z", layout, region), window = on_axes("yx", layout, region);
    struct decoder decoder = {.stack = stack, .fd = fd, .window = window, .scratch = scratch};
    size_t window_bytes = region_count(&stack->plane, &window) * DTYPES[layout->dtype].size;
    struct error *error = NULL;
    for (size_t i = 0; i < pages.shape[0] && !error; i++) {
        const struct page *page = &stack->pages.at[pages.start[0] + i];
        char *target = (char *)to + i * window_bytes;
        error = page->pixels ? raw_read(fd, page->pixels, &stack->plane, &window, stack->swapped, target)
                             : decode_page(&decoder, page, target);
        error = error_wrap(error, "page %zu of %zu", pages.start[0] + i + 1, stack->pages.count);
    }
    handle_close(&decoder.handle);
    return error;
}
