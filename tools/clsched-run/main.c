/* clsched-run: runs a graph file or a built-in recipe. docs/command.md is its manual. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "devices.h"
#include "escape.h"
#include "invocation.h"
#include "io/io.h"
#include "signals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void on_message(const clsched_message *message, void *display)
{
    display_message(display, message);
}

static int on_progress(const clsched_graph_totals *totals, void *display)
{
    static bool announced;
    int signal = signals_caught();
    if (signal && !announced) {
        announced = true;
        display_message(
            display,
            &(clsched_message){.text = "stopping; a second signal exits at once. --resume does the rest"});
    }
    display_progress(display, totals);
    return signal;
}

/* Frees the text, which is NULL if there was no memory for it. */
static struct error *print_help(char *text)
{
    if (!text)
        return error_no_memory();
    print_escaped(stdout, text, true);
    free(text);
    return NULL;
}

static struct error *print_usage(void)
{
    puts("Usage: clsched-run GRAPH [NAME=VALUE...] [options]\n"
         "       clsched-run deconvolve input=stacks/ psf=psf.tif output=sharp/\n\n"
         "GRAPH is a YAML or JSON graph file, or one of these recipes:");
    struct error *error = print_help(clsched_recipes_help());
    puts("\nOptions:");
    arguments_print_options();
    puts("\nExit status: 0 all done, 1 some work failed, 2 nothing ran, 128+n after signal n.");
    return error;
}

/* Ends a run in which nothing was to run. */
static int conclude(const struct arguments *arguments, clsched_graph *graph, int status)
{
    clsched_graph_totals totals = clsched_graph_get_totals(graph);
    fflush(stdout);
    print_escaped(stderr, arguments->graph, false);
    if (status)
        fprintf(stderr, ": %" PRIu64 " of ", totals.failed ? totals.failed : totals.items - totals.resumed);
    else
        fputs(": no errors; ", stderr);
    fprintf(stderr, "%" PRIu64 " item%s%s\n", totals.items, totals.items == 1 ? "" : "s",
            status ? " would fail" : "");
    return status ? EXIT_WORK_FAILED : EXIT_DONE;
}

/* `s` is NULL for a check that needs no device. */
static int use_handle(struct invocation *self, clsched_graph *graph, clsched *s)
{
    const struct arguments *arguments = &self->arguments;
    if (clsched_graph_check(graph) || (s && invocation_refuse(self, devices_check(s))) ||
        clsched_graph_verify(graph, s))
        return EXIT_NOTHING_RAN;
    if (arguments->dry_run)
        return conclude(arguments, graph, clsched_graph_dry_run(graph, s));
    return arguments->check ? conclude(arguments, graph, 0) : invocation_execute(self, graph, s);
}

/* run.json becomes run.rank1.json. NULL when there is no memory. */
static char *trace_of_rank(const char *path, int rank)
{
    const char *dot = strrchr(path + output_folder_length(path), '.');
    return text_format("%.*s.rank%d%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, rank,
                       dot ? dot : "");
}

static int open_and_use(struct invocation *self, clsched_graph *graph)
{
    const struct arguments *arguments = &self->arguments;
    clsched_options options = arguments->handle;
    if (arguments->check || arguments->dry_run)
        options.trace = NULL;
    if (arguments->check && !arguments->dry_run && !clsched_graph_has_kernels(graph))
        return use_handle(self, graph, NULL);
    /* Opening creates the trace, so its path must pass the check first. Without one, contexts start in the
     * background while the items are listed. */
    if (options.trace &&
        (clsched_graph_check(graph) || invocation_refuse(self, file_make_parents(options.trace))))
        return EXIT_NOTHING_RAN;
    char *own_trace = options.trace && self->ranks.share.index
                          ? trace_of_rank(options.trace, self->ranks.share.index)
                          : NULL;
    options.trace = self->ranks.share.index ? own_trace : options.trace;
    clsched *s = clsched_open(&options);
    free(own_trace);
    int status = s ? use_handle(self, graph, s) : invocation_refuse(self, error_no_memory());
    clsched_close(s);
    return status;
}

static int draw(struct invocation *self, clsched_graph *graph)
{
    char *text = clsched_graph_dot(graph);
    if (!text)
        return *clsched_graph_error(graph) ? EXIT_NOTHING_RAN : invocation_refuse(self, error_no_memory());
    fputs(text, stdout);
    free(text);
    return EXIT_DONE;
}

static int use_graph(struct invocation *self, clsched_graph *graph)
{
    const struct arguments *arguments = &self->arguments;
    if (!graph)
        return invocation_refuse(self, error_no_memory());
    if (*clsched_graph_error(graph))
        return EXIT_NOTHING_RAN;
    if (arguments->help)
        return invocation_refuse(self, print_help(clsched_graph_help(graph)));
    if (arguments->show) {
        fputs(clsched_graph_text(graph), stdout);
        return EXIT_DONE;
    }
    struct error *error = arguments_apply(arguments, graph);
    if (error || *clsched_graph_error(graph)) {
        display_error(&self->display, error);
        return EXIT_NOTHING_RAN;
    }
    return arguments->dot ? draw(self, graph) : open_and_use(self, graph);
}

static int obey(struct invocation *self)
{
    const struct arguments *arguments = &self->arguments;
    if (self->ranks.share.index && !arguments_ask_for_a_run(arguments))
        return EXIT_DONE;
    if (arguments->version) {
        printf("clsched-run %s\nformats: %s\n", clsched_version(), IO_BUILT_IN);
        ranks_print_version();
        return EXIT_DONE;
    }
    if (arguments->list_devices)
        return invocation_refuse(self, devices_list());
    if (arguments->list_ops)
        return invocation_refuse(self, print_help(clsched_ops_help()));
    if (!arguments->graph)
        return invocation_refuse(self, arguments->help ? print_usage()
                                                       : error_new(CLSCHED_INVALID,
                                                                   "usage: clsched-run GRAPH [NAME=VALUE...] "
                                                                   "[options]; --help lists the recipes"));
    clsched_graph *graph = clsched_graph_load(
        arguments->graph,
        CLSCHED_GRAPH_OPTIONS(.overwrite = arguments->overwrite, .resume = arguments->resume,
                              .fail_fast = arguments->fail_fast, .spill_dir = arguments->handle.spill_dir,
                              .message = on_message, .progress = on_progress, .shard = arguments->shard,
                              .rank = self->ranks.share, .ask = self->ranks.ask, .user = &self->display));
    int status = use_graph(self, graph);
    clsched_graph_free(graph);
    return status;
}

int main(int argc, char **argv)
{
    double start = clock_now();
    struct invocation self = {0};
    struct error *error = ranks_start(&self.ranks);
    display_init(&self.display, start, self.ranks.share);
    signals_install();
    struct host_share share = host_divide(&self.ranks);
    if (!error)
        error = arguments_parse(&self.arguments, argc, argv);
    host_share_apply(&share, &self.arguments.handle);
    int status = error ? invocation_refuse(&self, error) : obey(&self);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        display_error(&self.display, error_from_errno("cannot write to standard output"));
        status = EXIT_WORK_FAILED;
    }
    status = invocation_part(&self, status);
    self.ranks.end();
    display_free(&self.display);
    return status;
}
