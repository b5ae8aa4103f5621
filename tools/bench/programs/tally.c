#include "tally.h"

#include <stdatomic.h>

enum { COUNTERS = 1024, CACHE_LINE = 64 };

static struct {
    _Alignas(CACHE_LINE) atomic_long count;
} counters[COUNTERS];

static long in_turn;

void *tally_counter(long i)
{
    return &counters[i % COUNTERS].count;
}

void tally_add(void *counter)
{
    atomic_fetch_add_explicit((atomic_long *)counter, 1, memory_order_relaxed);
}

void tally_add_in_turn(void)
{
    in_turn++;
}

void tally_time(int argc, char **argv, workload *independent, workload *chained, void *state)
{
    long tasks = argument(argc, argv, 1, TALLY_USAGE);
    report("independent", seconds_each(independent, state, tasks, REPEATS));
    report("chained", seconds_each(chained, state, tasks, REPEATS));
    long total = in_turn;
    for (int i = 0; i < COUNTERS; i++)
        total += counters[i].count;
    report("result", (double)total);
}
