#include "io/raw.h"

#include "base/file.h"

void swap_bytes(void *elements, size_t size, size_t count)
{
#define SWAP(bits)                                                                                           \
    if (size == (bits) / 8)                                                                                  \
        for (size_t i = 0; i < count; i++)                                                                   \
            ((uint##bits##_t *)elements)[i] = __builtin_bswap##bits(((uint##bits##_t *)elements)[i]);
    SWAP(16)
    SWAP(32)
    SWAP(64)
#undef SWAP
}

struct error *raw_read(int fd, uint64_t offset, const struct layout *layout, const struct region *region,
                       bool swapped, void *to)
{
    size_t size = DTYPES[layout->dtype].size, count = region_count(layout, region);
    size_t run = region_run(layout, region);
    struct error *error = NULL;
    for (size_t i = 0; i < count && !error; i += run)
        error = file_read_at(fd, (char *)to + i * size, run * size,
                             offset + region_index(layout, region, i) * size);
    if (!error && swapped)
        swap_bytes(to, size, count);
    return error;
}

struct error *raw_write(int fd, uint64_t offset, const struct layout *layout, const struct region *region,
                        const void *from)
{
    size_t size = DTYPES[layout->dtype].size, count = region_count(layout, region);
    size_t run = region_run(layout, region);
    struct error *error = NULL;
    for (size_t i = 0; i < count && !error; i += run)
        error = file_write_at(fd, (const char *)from + i * size, run * size,
                              offset + region_index(layout, region, i) * size);
    return error;
}
