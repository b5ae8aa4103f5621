/* The trace, in the Chrome trace event format, which Perfetto opens. Events are written as they happen, so
 * memory stays flat. Every function is safe from any thread, and accepts a NULL trace. */
#ifndef RUNTIME_TRACE_H
#define RUNTIME_TRACE_H

#include "base/error.h"

struct trace;

/* Rows are grouped: the host is group 0, and device d is group d + 1. */
struct trace_row {
    int group, index;
};

/* The file gets its name only in trace_finish. */
struct error *trace_open(const char *path, struct trace **trace);

/* Later events are dropped. Says whether the whole trace was written. */
struct error *trace_finish(struct trace *trace);
void trace_free(struct trace *trace);

void trace_name_group(struct trace *trace, int group, const char *name);
void trace_name_row(struct trace *trace, struct trace_row row, const char *name);

/* The calling thread's row in the host's group, named after `role` on first use. */
struct trace_row trace_thread_row(struct trace *trace, const char *role);

/* Times are those of clock_now. `bytes` is 0 for a task. */
void trace_span(struct trace *trace, struct trace_row row, const char *name, double start, double end,
                size_t bytes);

void trace_counter(struct trace *trace, int group, const char *name, size_t bytes);

#endif
