/* Loads graphs from text, and records what they say. */
#ifndef TESTS_GRAPH_HARNESS_H
#define TESTS_GRAPH_HARNESS_H

#include "base/util.h"
#include "support/support.h"

#include <clsched/graph.h>

/* The messages about the last graph, one after another, as "ITEM: TEXT\nEXCERPT\n". */
extern char messages[];
extern int message_count;

void record_message(const clsched_message *message, void *user);

/* Frees the last graph. `options` may be NULL; messages are recorded unless it has a callback. */
clsched_graph *load_file(const char *name, const clsched_graph_options *options);

/* Writes the text to g.yaml, and loads that. */
clsched_graph *load_text(const char *text, const clsched_graph_options *options);

#define assert_accepted(graph) ck_assert_msg(clsched_graph_check(graph) == 0, "%.2000s", messages)

#define assert_refused(graph, part)                                                                          \
    do {                                                                                                     \
        ck_assert_int_ne(clsched_graph_check(graph), 0);                                                     \
        assert_contains(messages, part);                                                                     \
    } while (0)

#endif
