/* What shards learn of each other, through two records that each leaves in the journal: as it begins, and
 * with its rows as it ends. Starting afresh over results opens a new generation, so that no table mixes two.
 */
#ifndef GRAPH_TEAM_SHARDS_H
#define GRAPH_TEAM_SHARDS_H

#include "graph/journal/history.h"

#include "base/vec.h"

#include <clsched/graph.h>

struct shards {
    uint64_t generation;
    int rival; /* 1 + a shard that has divided another list of items, which this one had no part in; or 0 */
};

/* With the journal open. */
struct error *shards_begin(clsched_graph *graph);

/* Leaves `own`, and gives those of all shards, or else the number that have not ended. The journal stays
 * locked. */
struct error *shards_end(clsched_graph *graph, const byte_list *own, byte_list *all, int *missing);

#endif
