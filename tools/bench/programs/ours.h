/* clsched on the device under test. Any failure ends the process. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "harness.h"

#include <clsched/clsched.h>

static inline void ours_wait(clsched *s)
{
    if (clsched_wait(s))
        die("%s", clsched_error(s));
}

/* Device 0 is the one that tested_device gives. 0 workers means the default. */
static inline clsched *ours_open(int workers)
{
    clsched *s = clsched_open(CLSCHED_OPTIONS(.workers = workers, .devices = "0"));
    if (!s)
        die("out of memory");
    ours_wait(s);
    return s;
}

#endif
