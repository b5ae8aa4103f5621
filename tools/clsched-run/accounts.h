/* What each rank's handle has done, brought together on rank 0. These are plain bytes, so that they can
 * travel. */
#ifndef RUN_ACCOUNTS_H
#define RUN_ACCOUNTS_H

#include "ranks/ranks.h"

struct rank_account {
    char host[64], fft[16], bottleneck[512];
    uint64_t done;
    clsched_stats stats;
    clsched_timeline timeline;
};

struct device_account {
    int rank;
    clsched_device_stats stats;
    clsched_timeline timeline;
};

struct stage_account {
    char name[128];
    double worker_seconds, device_seconds;
};

struct accounts {
    VEC(struct rank_account) ranks;
    VEC(struct device_account) devices;
    VEC(struct stage_account) stages; /* summed over the ranks, the longest first */
    clsched_stats host;               /* likewise summed */
    const char *bottleneck;           /* of the rank that ran the most tasks */
    const char *fft;                  /* or NULL */
};

/* Every rank calls it. They are empty on all but rank 0, and lack what there is no memory for. */
struct accounts accounts_collect(const struct ranks *ranks, const clsched_graph_totals *totals, clsched *s);
void accounts_free(struct accounts *accounts);

#endif
