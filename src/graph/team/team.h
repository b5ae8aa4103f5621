/* A run that is divided among shards, among ranks, or both. Each process goes through the whole graph, but of
 * a loop without state it runs only the items that it draws from its shard's desk. The tables of those loops
 * are written at the end, from the rows that came back.
 *
 *   duties   which steps each process runs         team     a process's line to the desk
 *   desk     deals items, collects outcomes        offers   deals the tiles of one output
 *   hand     when a run draws, and what it tells   tiles    the dealer that a sweep sees
 *   tables   puts the rows in order                shards   meet through the journal */
#ifndef GRAPH_TEAM_TEAM_H
#define GRAPH_TEAM_TEAM_H

#include "graph/team/desk.h"
#include "graph/team/shards.h"

/* A zeroed one is a process that works alone. All but `desk` is for the thread that runs the graph. */
struct team {
    bool is_on;
    struct desk *desk; /* NULL but on rank 0 */
    struct shards shards;
    byte_list outbox; /* always with room for one more note without bytes */
    bool stops;       /* this or another rank has asked for that, or rank 0 is out of reach */
    bool is_concluded, has_left;
    clsched_graph_totals dealt; /* on rank 0, of all ranks; `here` on each */
};

/* Does nothing for a process that works alone. Messages then go through the desk, until team_end. */
struct error *team_begin(clsched_graph *graph);

/* A posted note travels with the next question, which has no bytes. */
void team_post(clsched_graph *graph, struct note note, const void *bytes);
struct answer team_ask(clsched_graph *graph, struct note note);

/* Sends what is posted. On rank 0 it also reports the messages of all, and returns whether all have left. */
bool team_sync(clsched_graph *graph);

void team_stop(clsched_graph *graph);

/* This process will draw no more. Rank 0 waits for the others. */
void team_conclude(clsched_graph *graph);

/* After the journal is closed, so that rank 0 holds the outputs until all is recorded. */
void team_end(clsched_graph *graph);

void team_free(struct team *team);

#endif
