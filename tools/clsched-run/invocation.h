/* One invocation of the command, on one rank. */
#ifndef RUN_INVOCATION_H
#define RUN_INVOCATION_H

#include "display.h"

enum { EXIT_DONE, EXIT_WORK_FAILED, EXIT_NOTHING_RAN, EXIT_SIGNAL = 128 };

struct invocation {
    struct arguments arguments;
    struct display display;
    struct ranks ranks;
    bool has_parted; /* the ranks have agreed on their exit status */
};

/* Consumes the error, which may be NULL, and returns the exit status. */
int invocation_refuse(struct invocation *self, struct error *error);

/* All ranks meet in these two, whichever each calls. The first returns 0 if all are still going, and else
 * their exit status. Rank 0 prints the others' errors. */
int invocation_go_on(struct invocation *self);
int invocation_part(struct invocation *self, int status);

/* execute.c: runs a verified graph, and tells the outcome. Returns the exit status. */
int invocation_execute(struct invocation *self, clsched_graph *graph, clsched *s);

#endif
