/* Turns the tree of a graph file into a program, and reports all that is wrong with it. Touches no file. */
#ifndef GRAPH_CHECK_H
#define GRAPH_CHECK_H

#include "graph/program.h"

enum { STEP_LIMIT = 10000 };

/* Checks the keys at the top of the file. False if the rest cannot be understood. */
bool check_header(const struct node *root, struct reporter *reporter);

/* Call program_free even if errors were reported. */
void check_graph(struct block *block, const struct node *root, const struct scope *scope,
                 struct reporter *reporter);

#endif
