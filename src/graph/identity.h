/* Tells whether two paths name one file, however they are spelt and whether or not it exists yet. */
#ifndef GRAPH_IDENTITY_H
#define GRAPH_IDENTITY_H

#include "base/error.h"

#include <limits.h>
#include <sys/stat.h>

/* The first `size` bytes are the key. */
struct identity {
    uint64_t device, inode; /* of the file, or of the last folder on the way to it that exists */
    char rest[PATH_MAX];    /* the way from that folder, or "" if the file exists */
    size_t size;
    bool is_folder; /* what `inode` names */
};

void identity_of_status(struct identity *identity, const struct stat *status);

/* Fails for a path that no file could have. */
struct error *identity_of_path(struct identity *identity, const char *path);

#endif
