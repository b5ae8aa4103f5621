#include "document.h"
#include "invocation.h"
#include "signals.h"

#include "base/clock.h"
#include "base/util.h"

enum { DOCUMENTS = 2 };

/* Rank 0 prepares first, since the others join it. */
static int prepare(struct invocation *self, clsched_graph *graph, clsched *s, struct document *documents)
{
    bool leads = !self->ranks.share.index;
    int status = invocation_go_on(self);
    if (status || (leads && clsched_graph_prepare(graph, s)))
        return status ? status : EXIT_NOTHING_RAN;
    signals_defer();
    for (size_t i = 0; i < DOCUMENTS && leads; i++)
        if (invocation_refuse(self, document_open(&documents[i])))
            return EXIT_NOTHING_RAN;
    self->ranks.serve(graph);
    if ((status = invocation_go_on(self)))
        return status;
    return clsched_graph_prepare(graph, s) ? EXIT_NOTHING_RAN : invocation_go_on(self);
}

/* Returns whether all were written. */
static bool write_documents(struct display *display, struct document *documents,
                            const struct outcome *outcome)
{
    bool written = true;
    for (size_t i = 0; i < DOCUMENTS; i++) {
        struct error *error = document_write(&documents[i], outcome);
        written &= !error;
        display_error(display, error);
    }
    return written;
}

static int run(struct invocation *self, clsched_graph *graph, clsched *s, struct document *documents)
{
    struct display *display = &self->display;
    bool is_unfinished = clsched_graph_run(graph, s) != 0, failed = is_unfinished;
    struct outcome outcome = {&self->arguments, .totals = clsched_graph_get_totals(graph),
                              .failures = &display->failures, graph, s};
    outcome.accounts = accounts_collect(&self->ranks, &outcome.totals, s);
    if (self->arguments.handle.trace && clsched_trace_finish(s) != 0) {
        failed = true;
        display_error(display, error_new(CLSCHED_IO, "%s", clsched_error(s)));
    }
    int signal = self->ranks.most(signals_caught());
    outcome.seconds = clock_now() - display->start;
    if (!self->ranks.share.index) {
        failed |= !write_documents(display, documents, &outcome);
        display_outcome(display, &outcome,
                        is_unfinished && (outcome.totals.done || outcome.totals.resumed || signal));
    }
    accounts_free(&outcome.accounts);
    signal = signal ? signal : signals_caught();
    return signal ? EXIT_SIGNAL + signal : failed ? EXIT_WORK_FAILED : EXIT_DONE;
}

int invocation_execute(struct invocation *self, clsched_graph *graph, clsched *s)
{
    struct document documents[DOCUMENTS] = {{self->arguments.summary, summary_print},
                                            {self->arguments.report, report_print}};
    int status = prepare(self, graph, s, documents);
    if (!status)
        status = run(self, graph, s, documents);
    self->ranks.serve(NULL);
    for (size_t i = 0; i < DOCUMENTS; i++)
        output_discard(&documents[i].output);
    return status;
}
