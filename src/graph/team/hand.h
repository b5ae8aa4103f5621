/* A run's side of its team: the items that it has drawn, and what it tells of them. */
#ifndef GRAPH_TEAM_HAND_H
#define GRAPH_TEAM_HAND_H

#include "base/vec.h"
#include "graph/team/notes.h"

struct run;
struct pass;

struct hand {
    uint64_t loop;
    struct answer drawn; /* whose indexes from `taken` on are still to begin */
    size_t taken;
    uint64_t held, ended; /* items that have begun and not ended; and those that have */
    double first_draw, last_draw;
    VEC(struct turn) dropped;
};

enum draw { DRAW_GOT, DRAW_LATER, DRAW_NO_MORE };

enum draw hand_draw(struct run *run, uint64_t loop, struct turn *turn);

/* After DRAW_LATER: how long to wait before the next try. */
double hand_patience(const struct hand *hand);

/* For an item that was drawn, and for a graph without loops. */
struct error *hand_begin_item(struct run *run, struct pass *item);
struct error *hand_end_item(struct run *run, struct pass *item);

/* Before the graph's own pass settles. Gives back what is not done if another round is due; else ends this
 * process's part, and on rank 0 fills the tables. */
struct error *hand_conclude(struct run *run);

/* tiles.c: gives each output of the item its dealer, or leaves only the tasks that a helper needs. */
struct error *tiles_begin(clsched_graph *graph, struct pass *item);
void tiles_end(clsched_graph *graph, struct pass *item);

/* tables.c */
struct error *tables_fill(struct run *run);

#endif
