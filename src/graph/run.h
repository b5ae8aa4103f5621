/* What run.c, which moves stretches along, shares with failure.c, which gives them up. */
#ifndef GRAPH_RUN_H
#define GRAPH_RUN_H

#include "graph/graph.h"
#include "graph/pass.h"
#include "graph/team/hand.h"

/* When a device is lost or its budget lowered, the items that this cuts short are left to another round,
 * which goes through the graph again and skips the rest. Items are numbered through all the outermost loops
 * but the dealt ones, whose items go back to the desk. */
struct rounds {
    uint64_t reached;    /* by the earlier rounds: each item before this is counted, or else in `again` */
    VEC(uint64_t) again; /* in order */
    size_t taken;        /* of those, by this round */
    VEC(uint64_t) next;
};

struct run {
    clsched_graph *graph;
    struct op_run shared;
    struct pass *root;
    struct pass *expanding; /* the innermost pass with stretches still to come; NULL after the graph's last */
    struct list queue;      /* of stretches, in serial order */
    size_t length, window;
    VEC(clsched_future *) awaited; /* each holds up a stretch; has room for the whole window */
    double next_tick;
    struct rounds *rounds;
    uint64_t next_ordinal, device_changes; /* the latter at the round's start */
    bool is_cut_short, is_given_up;        /* by a device; by a failure */
    bool stopped;                          /* by the application, or by another rank */
    bool has_done_one;
    struct hand hand;
};

/* Whether another round is due. */
static inline bool run_goes_on(const struct run *run)
{
    return run->is_cut_short && !run->stopped && !run->is_given_up;
}

static inline struct stretch *stretch_at(const struct link *link)
{
    return LIST_ITEM(link, struct stretch, link);
}

/* Consumes the error, which may be NULL. Only a pass's first is reported, and none that a cancellation may
 * have caused. */
void run_fail(struct run *run, struct stretch *stretch, struct error *error);

/* Gives up the whole run from this stretch on, which may be NULL. */
void run_stop_from(struct run *run, struct stretch *first);

/* Likewise, for a failure that is no task's. Consumes it. */
void run_give_up(struct run *run, struct stretch *first, struct error *error);

/* For a stretch at the front of the queue that has spoiled an array. Every later use of it would fail for the
 * same cause, so the rest of the pass that made the array is given up. */
void run_give_up_spoiled(struct run *run, const struct stretch *stretch);

/* items.c */
struct error *item_begin(struct run *run, struct pass *item, struct turn turn);
struct error *item_replay(struct run *run,
                          const struct pass *item); /* for one that is skipped, in its turn */
struct error *item_end(struct run *run, struct pass *item);
struct error *item_record(struct run *run, const struct pass *item); /* as done */

/* Adds the rows of an item of that loop to their tables. */
struct error *rows_replay(struct run *run, const struct step *loop, const char *rows, size_t size);

struct error *rounds_turn(struct run *run);

#endif
