/* Where the time went, and the one sentence that names the bottleneck. */
#ifndef RUNTIME_USAGE_H
#define RUNTIME_USAGE_H

#include "base/table.h"

/* The tasks that share a name. */
struct stage {
    double on_workers, in_lanes, on_devices; /* seconds */
    char name[];
};

/* The time in which at least one of several threads was at something. */
struct cover {
    double seconds, end;
};

/* Spans come in the order of their ends. A gap that a later span would have bridged stays uncounted. */
void usage_extend(struct cover *cover, double start, double end);

struct usage {
    double first, last;         /* from the first submission to the last end, by clock_now */
    struct cover setup, moving; /* of helpers */
    uint64_t host_tasks;
    struct table stages;
    struct stage *recent;
};

/* Adds a task that ended at `end`. Past a limit on names, or without memory, only `last` counts. */
enum place { ON_WORKER, IN_LANE, ON_DEVICE };
void usage_add(struct usage *usage, const char *name, enum place place, double seconds, double end);

void usage_destroy(struct usage *usage);

/* Everything that the sentence is made from. Times are in seconds; a device's are the mean over those that
 * ran tasks. */
struct diagnosis {
    const struct usage *usage;
    int workers, cores, devices;
    bool gpu, spilled;
    double started_at; /* when the last context was ready */
    double busy, copying;
    double short_of_host, short_of_device; /* the share of tasks that waited for memory */
};

size_t usage_describe(const struct diagnosis *facts, char *text, size_t size);

#endif
