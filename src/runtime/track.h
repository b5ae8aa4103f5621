/* A track follows the flights on one in-order queue to their end, and times them. An event costs about as
 * much as a small kernel, so most short flights go without one, and end with the next that has one. */
#ifndef RUNTIME_TRACK_H
#define RUNTIME_TRACK_H

#include "runtime/flight.h"

struct track_totals {
    uint64_t tasks;
    double busy_seconds, first_start, last_end;
};

struct track {
    const struct device *device;
    cl_command_queue queue;
    bool profile;
    struct trace *trace;
    struct trace_row row;
    struct list flights;
    int unmarked;   /* flights at its end that have no event */
    double free_at; /* when its last flight was seen to end */
    struct track_totals totals;
};

/* Once the device's context has started. */
void track_init(struct track *track, const clsched *s, int device, enum queue queue);

bool track_wants_event(const struct track *track, const struct flight *flight);

/* Puts a marker on the queue in place of `*marker`, and flushes. */
struct error *track_mark(struct track *track, cl_event *marker);

void track_add(struct track *track, struct flight *flight);

/* Moves the flights that are over to `ended`. `idle` means that no more are about to be added. */
void track_poll(struct track *track, bool idle, struct list *ended);

/* How long a poll can wait: 0 to spin, negative if the track is empty. */
double track_patience(const struct track *track, double now);

/* The same for something of unknown length that has taken this long so far. */
double track_backoff(double seconds);

#endif
