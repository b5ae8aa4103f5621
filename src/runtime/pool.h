/* A pool of threads that serve one queue. Threads start when they are first needed. Every function is called
 * with the handle's lock. */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include "base/error.h"
#include "base/list.h"
#include "base/vec.h"

#include <pthread.h>

struct pool {
    clsched *s;
    void (*run)(clsched *s, struct link *item); /* entered and left with the lock */
    const char *name;
    int limit; /* of threads that run at once */

    struct list queue;
    VEC(pthread_t) threads;
    int running, sleeping, resuming;
    bool searching; /* one thread is awake and about to look at the queue, so no other need be woken */
    bool summoned;  /* that thread is still in its sleep */
    bool stopping;
    atomic_bool has_work; /* for the searching thread to spin on */
    pthread_cond_t work, slot;
};

/* Starts the first thread. */
struct error *pool_start(struct pool *pool, clsched *s, const char *name, int limit,
                         void (*run)(clsched *, struct link *));

void pool_push(struct pool *pool, struct link *item, bool urgent);

/* Call after pushing. A thread that is about to return to the pool does it itself. */
void pool_notify(struct pool *pool);

/* A running thread gives up its place while it waits, and takes it back. */
void pool_suspend(struct pool *pool);
void pool_resume(struct pool *pool);

void pool_stop(struct pool *pool);

/* Starts a thread that takes no signals from outside. */
struct error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Without the lock: spins, yielding the core, until the flag is set or the time is up. */
void spin_until(const atomic_bool *flag, double seconds);

/* Waits at most `seconds` on the handle's lock. */
void cond_wait_for(pthread_cond_t *cond, clsched *s, double seconds);

#endif
