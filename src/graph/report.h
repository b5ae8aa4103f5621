/* Hands messages to the application, and keeps the first error. Every function consumes its error, and
 * ignores NULL. */
#ifndef GRAPH_REPORT_H
#define GRAPH_REPORT_H

#include "graph/source.h"

#include <clsched/graph.h>

struct reporter {
    const clsched_graph_options *options;
    const struct source *source;
    struct error *first;
    int refusals;

    /* If set, it gets the messages in place of the application. `status` is that of a failure, else 0. */
    void (*forward)(const clsched_message *message, int status, void *user);
    void *forward_user;
};

/* Without the memory to format it, a note is left out. */
PRINTF_LIKE(2) void report_note(const struct reporter *reporter, const char *format, ...);
void report_plan(const struct reporter *reporter, const char *text);
void report_result(const char *text, void *reporter);
void report_refusal(struct reporter *reporter, struct error *error);
void report_at(struct reporter *reporter, struct position position, struct error *error);

/* Like report_at, where the lines after the message's first are a log. */
void report_with_log(struct reporter *reporter, struct position position, struct error *error);

/* `item` may be NULL. */
void report_failure(struct reporter *reporter, const char *item, struct error *error);

/* Where a forwarded message arrives. */
void report_forwarded(struct reporter *reporter, clsched_message message, int status);

/* Whether so much was refused that looking for more is of no use. */
bool report_is_full(const struct reporter *reporter);

#define INVALID(...) error_new(CLSCHED_INVALID, __VA_ARGS__)

#endif
