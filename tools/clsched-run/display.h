/* Everything that goes to standard error: messages, progress, and the closing lines. */
#ifndef RUN_DISPLAY_H
#define RUN_DISPLAY_H

#include "outcome.h"

struct display {
    bool terminal, bar_shown;
    bool is_silent;   /* only rank 0 speaks */
    double start;     /* of the program */
    double run_start; /* of the first progress, or 0 */
    double last_line; /* when progress was last printed as a plain line */
    failure_list failures;
    char first_error[1024];
};

void display_init(struct display *display, double start, clsched_share rank);
void display_free(struct display *display);

/* Consumes the error. NULL is ignored. */
void display_error(struct display *display, struct error *error);

void display_message(struct display *display, const clsched_message *message);
void display_progress(struct display *display, const clsched_graph_totals *totals);

/* Lists the failed items, then gives the bottleneck, the totals and the devices that did the work. */
void display_outcome(struct display *display, const struct outcome *outcome, bool can_resume);

#endif
