#include "accounts.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_STAGES = 1024 };

/* Puts the elements of all ranks in the place of the list's own. */
#define GATHER(ranks, list)                                                                                  \
    do {                                                                                                     \
        byte_list all = (ranks)->gather((list)->at, (list)->count * sizeof *(list)->at);                     \
        free((list)->at);                                                                                    \
        (list)->at = (void *)all.at;                                                                         \
        (list)->count = (list)->capacity = all.count / sizeof *(list)->at;                                   \
    } while (0)

static void add_own(struct accounts *accounts, int rank, const clsched_graph_totals *totals, clsched *s)
{
    struct rank_account own = {
        .done = totals->here, clsched_get_stats(s), clsched_get_timeline(s, CLSCHED_HOST)};
    gethostname(own.host, sizeof own.host - 1);
    snprintf(own.fft, sizeof own.fft, "%s", totals->fft ? totals->fft : "");
    clsched_bottleneck(s, own.bottleneck, sizeof own.bottleneck);
    (void)VEC_PUSH(&accounts->ranks, own);
    for (int d = 0; d < own.stats.devices; d++)
        (void)VEC_PUSH(&accounts->devices, (struct device_account){rank, clsched_get_device_stats(s, d),
                                                                   clsched_get_timeline(s, d)});
    clsched_stage stages[MOST_STAGES];
    for (int i = 0, count = clsched_get_stages(s, stages, MOST_STAGES); i < MIN(count, MOST_STAGES); i++) {
        struct stage_account stage = {"", stages[i].worker_seconds, stages[i].device_seconds};
        snprintf(stage.name, sizeof stage.name, "%s", stages[i].name);
        (void)VEC_PUSH(&accounts->stages, stage);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct stage_account *)a)->name, ((const struct stage_account *)b)->name);
}

static int longest_first(const void *a, const void *b)
{
    const struct stage_account *x = a, *y = b;
    double longer = y->worker_seconds + y->device_seconds - x->worker_seconds - x->device_seconds;
    return (longer > 0) - (longer < 0);
}

static void sum_stages(struct accounts *accounts)
{
    if (!accounts->stages.count)
        return;
    struct stage_account *last = accounts->stages.at, *end = last + accounts->stages.count;
    qsort(last, accounts->stages.count, sizeof *last, by_name);
    for (const struct stage_account *stage = last + 1; stage < end; stage++) {
        if (by_name(stage, last) != 0) {
            *++last = *stage;
            continue;
        }
        last->worker_seconds += stage->worker_seconds;
        last->device_seconds += stage->device_seconds;
    }
    accounts->stages.count = (size_t)(last + 1 - accounts->stages.at);
    qsort(accounts->stages.at, accounts->stages.count, sizeof *last, longest_first);
}

static void sum_ranks(struct accounts *accounts)
{
    clsched_stats *host = &accounts->host;
    uint64_t most_tasks = 0;
    VEC_EACH (rank, &accounts->ranks) {
        host->workers += rank->stats.workers;
        host->host_tasks += rank->stats.host_tasks;
        host->host_budget += rank->stats.host_budget;
        host->host_peak_bytes += rank->stats.host_peak_bytes;
        host->spilled_bytes += rank->stats.spilled_bytes;
        accounts->fft = *rank->fft ? rank->fft : accounts->fft;
        if (rank->stats.host_tasks >= most_tasks)
            accounts->bottleneck = rank->bottleneck;
        most_tasks = MAX(most_tasks, rank->stats.host_tasks);
    }
}

struct accounts accounts_collect(const struct ranks *ranks, const clsched_graph_totals *totals, clsched *s)
{
    struct accounts accounts = {.bottleneck = ""};
    add_own(&accounts, ranks->share.index, totals, s);
    GATHER(ranks, &accounts.ranks);
    GATHER(ranks, &accounts.devices);
    GATHER(ranks, &accounts.stages);
    sum_stages(&accounts);
    sum_ranks(&accounts);
    return accounts;
}

void accounts_free(struct accounts *accounts)
{
    free(accounts->ranks.at);
    free(accounts->devices.at);
    free(accounts->stages.at);
}
