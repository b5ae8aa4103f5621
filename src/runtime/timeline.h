/* Busy time and memory over a handle's life, in a fixed number of periods. When they are used up, neighbours
 * are merged, so a run of any length takes the same memory. Times are those of clock_now. */
#ifndef RUNTIME_TIMELINE_H
#define RUNTIME_TIMELINE_H

#include <clsched/clsched.h>

struct timeline;

/* For the caller to free. NULL when there is no memory. */
struct timeline *timeline_new(int rows, double now);

/* Accepts NULL. */
void timeline_add_busy(struct timeline *self, int row, double start, double end);

/* Holds from now until the next call. */
void timeline_set_bytes(struct timeline *self, int row, double now, size_t bytes);

/* `threads` is how many could have been busy at once. */
void timeline_read(struct timeline *self, int row, int threads, double now, clsched_timeline *into);

#endif
