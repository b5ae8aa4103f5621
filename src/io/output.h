/* A file that appears under its name only when it is whole. Messages start with its path. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "base/error.h"

/* A zeroed one is closed. */
struct output {
    char *path;      /* NULL while closed */
    char *temporary; /* its hidden name; NULL while it has none */
    int fd;          /* for reading and writing */
    bool overwrite;
    uint64_t appended; /* bytes, by output_append */
};

/* Creates missing folders. Without `overwrite`, a file at `path` is refused now and again at the commit. */
struct error *output_open(struct output *output, const char *path, bool overwrite);

struct error *output_append(struct output *output, const void *bytes, size_t size);

/* Both close the output. On failure, and after a discard, no file is left. Discarding twice is harmless. */
struct error *output_commit(struct output *output);
void output_discard(struct output *output);

#endif
