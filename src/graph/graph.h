/* A graph goes through these stages, each with a file of its own:
 *
 *   source  the text                     check   the program, with typed values
 *   node    the YAML tree                survey  every item listed, every output claimed
 *   params  the user's values            run     passes made lazily, and submitted in serial order */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "graph/passes.h"

struct clsched_graph {
    clsched_graph_options options;
    struct reporter reporter;
    enum { GRAPH_LOADED, GRAPH_CHECKED, GRAPH_RAN } stage;
    bool unreadable; /* loading failed, so the parameters are not known */

    struct source source;
    struct node *root;
    param_list params;
    text_list reserved; /* files that the caller will write */
    struct block program;
    struct listings listings;
    clsched_graph_totals totals;
};

/* Goes through all passes without running them: lists the items, counts them, checks the values that vary,
 * and refuses outputs that collide. */
void graph_survey(clsched_graph *graph);

void graph_execute(clsched_graph *graph, clsched *s);

#endif
