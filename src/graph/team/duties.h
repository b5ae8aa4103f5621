/* Who runs what. The leader, which is rank 0 of shard 0, runs all that is not dealt. The others run of that
 * only what their items need. */
#ifndef GRAPH_TEAM_DUTIES_H
#define GRAPH_TEAM_DUTIES_H

#include "graph/program.h"

#include <clsched/graph.h>

struct error *duties_check_options(const clsched_graph_options *options);

bool duties_are_divided(const clsched_graph *graph);
bool duties_lead(const clsched_graph *graph);

/* Whether the item belongs to this process's shard. `loop` is NULL for the tasks outside the loops. */
bool duties_own(const clsched_graph *graph, const struct step *loop, uint64_t index);

/* After the survey: sets `is_left_out` and `is_repeatable` of the steps. */
void duties_assign(clsched_graph *graph);

/* The fingerprint of the graph's text and parameters. */
uint64_t duties_command(const clsched_graph *graph);

/* That on which ranks must agree. It also has the names of the items, which all machines see alike. */
uint64_t duties_job(const clsched_graph *graph);

#endif
