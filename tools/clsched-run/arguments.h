/* The command line. Its strings point into argv. */
#ifndef RUN_ARGUMENTS_H
#define RUN_ARGUMENTS_H

#include "base/error.h"

#include <clsched/graph.h>
#include <stdio.h>

struct arguments {
    char **all;        /* argv, with the options moved to the front */
    const char *graph; /* or NULL */
    char **settings;   /* each NAME=VALUE */
    int setting_count;
    clsched_options handle;
    clsched_share shard;
    const char *summary, *report; /* or NULL */
    bool check, dry_run, dot, show, resume, overwrite, fail_fast, list_devices, list_ops, help, version;
};

struct error *arguments_parse(struct arguments *arguments, int argc, char **argv);

bool arguments_ask_for_a_run(const struct arguments *arguments);

/* Hands the settings to the graph. It reports the wrong ones itself. */
struct error *arguments_apply(const struct arguments *arguments, clsched_graph *graph);

void arguments_print_options(void);

/* The same command with --resume, as a line for a shell. */
void arguments_print_resume(FILE *out, const struct arguments *arguments);

#endif
