/* Whole reads and writes, and folders. Messages name no path unless the function is given one. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/error.h"

/* Transfers all `size` bytes at `offset`. Reaching the end of the file is an error. */
struct error *file_read_at(int fd, void *to, size_t size, uint64_t offset);
struct error *file_write_at(int fd, const void *from, size_t size, uint64_t offset);

/* Reads a file or pipe of at most `limit` bytes, and appends a NUL. The caller frees `*contents`. */
struct error *file_load(const char *path, size_t limit, char **contents, size_t *size);

/* Creates every missing folder above `path`. */
struct error *file_make_parents(const char *path);

#endif
