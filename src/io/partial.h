/* An output folder that is written tile by tile, and can be taken up again. Until it is whole it lies in a
 * hidden folder beside its path, with a list of the tiles that are on disk:
 *
 *   .clsched-partial-HASH/image   the output so far
 *   .clsched-partial-HASH/tiles   "clsched tiles 1", its identity, its grid, and a line for each tile
 *   .clsched-partial-HASH/more-TAG   a line for each tile that a helping process wrote */
#ifndef IO_PARTIAL_H
#define IO_PARTIAL_H

#include "array/grid.h"
#include "io/io.h"

struct partial;

/* What was written has been cut into `grid`, which was a costly array's own if `is_costly`. */
struct partial_plan {
    struct grid grid;
    bool is_costly;
};

enum partial_use {
    PARTIAL_AFRESH,
    PARTIAL_RESUME, /* reads what is there, if that has this identity */
    PARTIAL_HELP,   /* likewise, from another process that has just begun it and will complete it */
};

/* Changes no file. */
struct error *partial_open(const char *path, const struct layout *layout, struct io_options options,
                           uint64_t identity, enum partial_use use, struct partial **partial);

/* The plan of the tiles that are there, or NULL. */
const struct partial_plan *partial_plan(const struct partial *self);
bool partial_has(const struct partial *self, const struct grid *grid, size_t tile);

/* Starts afresh unless the grid is the one that is there. Gives the folder to write into. */
struct error *partial_begin(struct partial *self, const struct partial_plan *plan, const char **image);

/* A helper's partial_begin, for the plan that is there. */
struct error *partial_join(struct partial *self, const char **image);

/* For one thread at a time. Tiles are listed now and then, when they have been flushed. */
struct error *partial_note(struct partial *self, size_t tile);

/* Flushes and lists all that have been noted. */
struct error *partial_save(struct partial *self);

/* Keeps what there is, unless the image has been moved away or has no tiles. NULL is ignored. */
void partial_close(struct partial *self);

/* The size of what an earlier run left of this output. */
uint64_t partial_bytes(const char *path);

/* Removes what an earlier run left of this output. */
void partial_remove(const char *path);

#endif
