/* --summary: the totals of a run, as JSON. */
#ifndef RUN_SUMMARY_H
#define RUN_SUMMARY_H

#include "display.h"
#include "io/output.h"

/* Called before the run, so that a path that cannot be written is refused while nothing is lost. */
struct error *summary_open(struct output *output, const char *path);

/* Closes the output. */
struct error *summary_write(struct output *output, const char *path, const struct display *display,
                            const clsched_graph_totals *totals, clsched *s);

#endif
