/* All that is known when a run has ended, for the summary and the report. */
#ifndef RUN_OUTCOME_H
#define RUN_OUTCOME_H

#include "accounts.h"
#include "arguments.h"

#include <string.h>

struct failure {
    char *item; /* NULL outside loops */
    char *text;
};

/* A message about the item's own file starts with its name, which this leaves out. `item` may be NULL. */
static inline const char *failure_cause(const char *item, const char *text)
{
    size_t length = item ? strlen(item) : 0;
    return item && strncmp(text, item, length) == 0 && strncmp(text + length, ": ", 2) == 0
               ? text + length + 2
               : text;
}

typedef VEC(struct failure) failure_list;

struct outcome {
    const struct arguments *arguments;
    double seconds; /* since the program started */
    clsched_graph_totals totals;
    struct accounts accounts;
    const failure_list *failures;
    clsched_graph *graph;
    clsched *s;
};

#endif
