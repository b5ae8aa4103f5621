/* A host task's work, shared with other workers. They take its parts in turn until none is left. */
#ifndef ARRAY_CREW_H
#define ARRAY_CREW_H

#include "array/layout.h"
#include "base/error.h"

enum { CREW_MOST = 16 }; /* more gain nothing, even from tmpfs */

struct crew_work {
    const char *name;
    /* No two calls at once have the same `member`, which is less than `members`. */
    struct error *(*function)(void *user, size_t part, size_t member);
    void *user;
    size_t parts;
    size_t members; /* at most CREW_MOST; 0 means one for each part, as far as there are workers */
};

/* Returns the error of the first part that has one. */
struct error *crew_run(clsched_call *task, const struct crew_work *work);

/* For a pass over memory: at most CREW_MOST, and 1 for a tile so small that others are worked on beside it.
 */
size_t crew_parts(size_t bytes);

struct crew_source {
    struct region region;
    const void *data;
};

/* Like region_copy from each source, and returns as a host task does. */
int crew_copy(clsched_call *task, const struct layout *layout, const struct region *region, void *to,
              const struct crew_source *sources, size_t count);

#endif
