/* A pool of threads that serve one queue. Threads start when they are first needed. Every function is called
 * with the handle's lock. */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include "base/error.h"
#include "base/list.h"
#include "base/vec.h"

#include <pthread.h>

/* A stream of tiny tasks is cheaper to take in batches than one by one, so work that comes straight from a
 * submitter that is still going is left for a moment. */
enum urgency { NO_WORK, WORK_SOON, WORK_NOW };

struct pool {
    clsched *s;
    double (*run)(clsched *s, struct link *item); /* entered and left with the lock; returns its seconds */
    const char *name;
    int limit; /* of threads that run at once */

    struct list queue;
    VEC(pthread_t) threads;
    int running, sleeping, resuming;
    int tiny_streak;
    atomic_uint taken; /* items so far; wraps around, and is read without the lock */
    bool searching;    /* one thread is awake and about to look at the queue, so no other need be woken */
    bool summoned;     /* that thread is still in its sleep */
    bool stopping;
    pthread_cond_t work, slot;
    atomic_int urgency; /* of the queue, for the searching thread to spin on, away from the busy fields */
    char padding[64];
};

/* Starts the first thread. */
struct error *pool_start(struct pool *pool, clsched *s, const char *name, int limit,
                         double (*run)(clsched *, struct link *));

void pool_push(struct pool *pool, struct link *item, bool urgent);

/* Call after pushing. A thread that is about to return to the pool does it itself. */
void pool_notify(struct pool *pool, enum urgency urgency);

/* A running thread gives up its place while it waits, and takes it back. */
void pool_suspend(struct pool *pool);
void pool_resume(struct pool *pool);

void pool_stop(struct pool *pool);

/* Starts a thread that takes no signals from outside. */
struct error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
