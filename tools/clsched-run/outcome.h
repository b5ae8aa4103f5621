/* All that is known when a run has ended, for the summary and the report. */
#ifndef RUN_OUTCOME_H
#define RUN_OUTCOME_H

#include "accounts.h"
#include "arguments.h"

struct failure {
    char *item; /* NULL outside loops */
    char *text;
};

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
