/* The spill file: one for each handle, made on first use and unlinked at once, so a kill leaves nothing.
 * Its owner serialises the calls. */
#ifndef RUNTIME_SPILL_H
#define RUNTIME_SPILL_H

#include "base/error.h"
#include "base/vec.h"

struct extent {
    uint64_t offset, size; /* whole pages */
};

struct spill {
    char *folder;
    int fd;
    uint64_t end;
    VEC(struct extent) unused;
};

/* A NULL `folder` picks one that is on a disk. */
struct error *spill_init(struct spill *spill, const char *folder);
void spill_destroy(struct spill *spill);

struct error *spill_allocate(struct spill *spill, size_t size, struct extent *extent);
void spill_free(struct spill *spill, struct extent extent);

#endif
