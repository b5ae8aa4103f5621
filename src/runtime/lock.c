/* The handle's lock. It is held for well under a microsecond, and handing it to another core costs more than
 * that, since the plan's memory has to follow. So a thread that finds it taken stays away for a while, and
 * lets the holder get through a run of tasks. Sleeping in the mutex instead would cost each unlock a system
 * call. */
#include "base/clock.h"
#include "runtime/runtime.h"

#include <sched.h>

static const double GLANCE_SECONDS = 3e-6;

enum { BUSY_TURNS = 2, MOST_GLANCES = 40, ATTEMPTS = 8, PROMPT_ATTEMPTS = 200 };

/* Lasts while the lock keeps being taken and given back. */
static void stay_away(const clsched *s)
{
    for (int glance = 0; glance < MOST_GLANCES; glance++) {
        unsigned before = atomic_load_explicit(&s->turns, memory_order_relaxed);
        for (double end = clock_now() + GLANCE_SECONDS; clock_now() < end;)
            sched_yield();
        if (atomic_load_explicit(&s->turns, memory_order_relaxed) - before < BUSY_TURNS)
            return;
    }
}

void runtime_lock(clsched *s)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (pthread_mutex_trylock(&s->lock) == 0)
            return;
        stay_away(s);
    }
    pthread_mutex_lock(&s->lock);
}

void runtime_lock_promptly(clsched *s)
{
    for (int attempt = 0; attempt < PROMPT_ATTEMPTS; attempt++)
        if (pthread_mutex_trylock(&s->lock) == 0)
            return;
    pthread_mutex_lock(&s->lock);
}

void runtime_unlock(clsched *s)
{
    atomic_store_explicit(&s->turns, atomic_load_explicit(&s->turns, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    pthread_mutex_unlock(&s->lock);
}

void runtime_sleep(clsched *s, pthread_cond_t *cond, double seconds)
{
    struct timespec until = clock_timespec(clock_now() + MIN(seconds, 1e6));
    pthread_cond_clockwait(cond, &s->lock, CLOCK_MONOTONIC, &until);
}
