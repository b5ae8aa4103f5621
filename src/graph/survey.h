/* What the survey learns of the items, for the run.
 *
 * An item's fingerprint stands for all that its outputs follow from: its tasks and their values, the files
 * and the code that those name, and likewise the tasks outside the loop that feed it. It is 0 if that cannot
 * be told, and such an item is never taken for done. */
#ifndef GRAPH_SURVEY_H
#define GRAPH_SURVEY_H

#include "base/table.h"
#include "graph/program.h"

struct entry {
    uint64_t print;
    bool is_done; /* by an earlier run, and this one resumes */
};

/* The items of one outermost loop. If its passes are alike, the first two stand for all. */
struct roll {
    VEC(struct entry) entries;
    uint64_t count, own_count; /* the latter of this shard */
    bool is_sampled;
    bool is_dealt;      /* among shards or ranks */
    bool has_tiles;     /* an output of its items can be written by several ranks */
    bool carries_state; /* from pass to pass, so it can only start from its first */
};

/* Hashes of the code that tasks name, each read once. A zeroed one is empty; table_clear with free frees it.
 */
struct printer {
    struct table code;
};

/* Adds a task's op and values to a fingerprint, though not its inputs' own. */
uint64_t print_task(struct printer *printer, uint64_t print, const struct task *task,
                    const struct value *values, const struct scope *scope);

#endif
