/* One pass of a block, or the one pass of the graph itself: takes its tasks through the hooks of their ops.
 *
 * Inner loops cut a pass into stretches of tasks. A stretch is opened, then submitted wave by wave once its
 * headers are known, and has ended when all its tasks have. The pass is settled when its last stretch has
 * ended. */
#ifndef GRAPH_PASS_H
#define GRAPH_PASS_H

#include "base/list.h"
#include "graph/passes.h"
#include "graph/team/notes.h"

struct slot;

struct stretch {
    struct link link;
    struct pass *pass;
    size_t begin, end;       /* steps; `end` is a loop's, or the count of the block */
    int wave;                /* the next to submit */
    bool started, submitted; /* by its first wave, and after its last */
    struct work work;
    const struct step *spoiled; /* the outermost maker of an array that it failed to change, or NULL */
};

struct pass {
    struct pass *outer; /* outlives this one */
    const struct block *block;
    struct scope scope;
    struct op_run *run;
    struct slot *slots; /* one for each step */
    void **shared;      /* one for each of the block's sharers */

    size_t next_step;     /* where the next stretch begins */
    struct passes passes; /* of the loop before `next_step` */
    uint64_t next_pass;

    bool failed;       /* one of its own tasks did */
    bool inner_failed; /* a pass of an inner loop did */
    bool dropped;      /* given up because of something else */
    bool lacks_arrays; /* a stretch was left out, so the loops after it cannot run */
    size_t kept_steps; /* if not 0: though dropped, it keeps these first steps, and what its loops gathered */

    /* For an item; `print` and `is_drawn` are also those of the passes inside it. */
    struct turn turn;
    uint64_t print, ordinal;
    bool is_drawn;               /* from the desk */
    struct error *help_failure;  /* which the rank that has the item is to report */
    bool is_skipped, is_counted; /* the latter by an earlier round, and then it is skipped */
    byte_list rows;              /* for the journal, and the desk */

    size_t stretch_count;
    struct stretch stretches[]; /* room for all, so that a pass can always be brought to its end */
};

/* NULL when there is no memory. */
struct pass *pass_new(struct pass *outer, const struct block *block, const struct scope *scope,
                      struct op_run *run);

/* The tasks from `next_step` up to the next loop. An empty last stretch if the pass is abandoned or skipped.
 */
struct stretch *pass_next_stretch(struct pass *pass);

static inline bool pass_is_abandoned(const struct pass *pass)
{
    return pass->failed || pass->dropped;
}

static inline bool stretch_is_last(const struct stretch *stretch)
{
    return stretch->end == stretch->pass->block->count;
}

/* A NULL `outer` stands for the whole graph. */
static inline bool pass_is_within(const struct pass *pass, const struct pass *outer)
{
    while (pass && pass != outer)
        pass = pass->outer;
    return pass == outer;
}

/* Binds the values, and starts the tasks that open headers. */
struct error *stretch_open(struct stretch *stretch);

/* The `shares` of its tasks in the next wave, or in all the waves that are left. */
uint64_t stretch_shares(const struct stretch *stretch, bool all_left);

/* A launched task that the next wave waits for, or NULL. Sets `*failed` if one has. */
clsched_future *stretch_poll_launched(const struct stretch *stretch, bool *failed);

/* Describes every task of the next wave, and submits them if all suit. For arrays of many tiles this blocks
 * until most are done, and meanwhile calls the work's `tick`. */
struct error *stretch_submit(struct stretch *stretch);

/* Counts the stretch as submitted, without the tasks that are not. */
void stretch_leave_out(struct stretch *stretch);

/* Lets go of the tasks that have ended, and gives the first failure so far in `*error`.
 * Returns a future that is worth waiting for, or NULL if all have ended. */
clsched_future *stretch_poll(struct stretch *stretch, struct error **error);

/* items.c: notes what a task of the pass has added to a table. */
struct error *pass_keep_memo(struct pass *pass, const struct step *step, const char *memo, size_t size);

/* For a pass whose futures have all ended. Tells its ops whether anything in it went wrong. */
struct error *pass_settle(struct pass *pass);
void pass_free(struct pass *pass);

/* For passes that are described and never submitted: whether all inputs have a layout, and the pass's end. */
bool task_inputs_known(struct pass *pass, const struct task *task);
void pass_discard(struct pass *pass);

#endif
