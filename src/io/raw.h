/* Regions of an array that lies in a file uncompressed and in C order, starting at byte `offset`. The bytes
 * go straight between the file and the caller's memory. */
#ifndef IO_RAW_H
#define IO_RAW_H

#include "array/layout.h"
#include "base/error.h"

/* `swapped` says that the file's byte order is not the machine's. */
struct error *raw_read(int fd, uint64_t offset, const struct layout *layout, const struct region *region,
                       bool swapped, void *to);

struct error *raw_write(int fd, uint64_t offset, const struct layout *layout, const struct region *region,
                        const void *from);

void swap_bytes(void *elements, size_t size, size_t count);

#endif
