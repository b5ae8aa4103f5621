/* Works out, once for all passes, when each task of a checked program may be submitted. */
#ifndef GRAPH_ARRANGE_H
#define GRAPH_ARRANGE_H

#include "graph/program.h"

/* Sets the fields that program.h marks as arranged. */
void arrange_program(struct block *program);

#endif
