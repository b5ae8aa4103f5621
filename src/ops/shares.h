/* One tile's reading or writing, cut into parts for a crew of workers. */
#ifndef OPS_SHARES_H
#define OPS_SHARES_H

#include "ops/tiles.h"

/* `data` holds just the part, in C order. */
typedef struct error *share_function(const struct tile *tile, const struct region *part, void *data,
                                     void *scratch);

struct share_work {
    const char *name;
    share_function *function;
    bool fills;                  /* the function writes its data; else it reads it */
    const struct layout *layout; /* the file's axes, with the tile's dtype */
    struct region region;        /* the tile, in the file */
    const size_t *unit;          /* parts are cut only at multiples of this */
    size_t part_bytes;           /* what a part should hold */
    size_t scratch;              /* bytes for each call, */
    size_t scratch_each;         /* and as many more for each element of its part */
    size_t workers;
};

size_t shares_scratch(const struct share_work *work);

/* Returns the error of the first part that has one. */
struct error *shares_run(const struct share_work *work, const struct tile *tile);

#endif
