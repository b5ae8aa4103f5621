#include "runtime/pool.h"

#include "base/clock.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* An idle thread spins for about what waking it would cost. */
static const double SPIN_SECONDS = 100e-6, BATCH_SECONDS = 30e-6;

/* A streak of items this short is not worth a second thread. */
enum { TINY_STREAK = 16 };
static const double TINY_SECONDS = 2e-6;

/* The pool whose `run` this thread is in, while it holds the lock on its way back. */
static _Thread_local struct pool *returning_to;

struct error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    static const int OWN_FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(OWN_FAULTS); i++)
        sigdelset(&blocked, OWN_FAULTS[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    errno = pthread_create(thread, NULL, run, argument);
    struct error *error = errno ? error_from_errno("cannot start a thread") : NULL;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}

static bool can_take(const struct pool *pool)
{
    return pool->queue.first && pool->running + pool->resuming < pool->limit;
}

/* Tiny items go fastest on one thread. */
static bool is_in_the_way(const struct pool *pool)
{
    return pool->running && pool->tiny_streak >= TINY_STREAK;
}

static void spin_for_work(const struct pool *pool)
{
    double start = clock_now(), waited = 0;
    while (waited < SPIN_SECONDS && pool->urgency < (waited < BATCH_SECONDS ? WORK_NOW : WORK_SOON)) {
        sched_yield();
        waited = clock_now() - start;
    }
}

/* Lasts while another thread races through the queue, and ends soon after that one gets a long item. */
static void watch(const struct pool *pool)
{
    for (unsigned before = pool->taken - TINY_STREAK; pool->taken - before >= TINY_STREAK;) {
        before = pool->taken;
        nanosleep(&(struct timespec){0, (long)(1e9 * SPIN_SECONDS)}, NULL);
    }
}

static void search(struct pool *pool)
{
    bool watches = is_in_the_way(pool);
    pool->searching = true;
    pool->urgency = NO_WORK;
    runtime_unlock(pool->s);
    if (watches)
        watch(pool);
    else
        spin_for_work(pool);
    runtime_lock(pool->s);
    pool->searching = false;
}

/* Returns when the thread is to take an item, or to end. */
static void find_work(struct pool *pool)
{
    while (!pool->stopping && (!can_take(pool) || is_in_the_way(pool))) {
        if (pool->searching) {
            pool_notify(pool, WORK_SOON);
        } else {
            search(pool);
            if (can_take(pool))
                return;
        }
        pool->sleeping++;
        while (!pool->summoned && !pool->stopping)
            pthread_cond_wait(&pool->work, &pool->s->lock);
        pool->sleeping--;
        pool->summoned = pool->searching = false;
    }
}

static void run_next(struct pool *pool)
{
    struct link *item = list_pop(&pool->queue);
    atomic_store_explicit(&pool->taken, pool->taken + 1, memory_order_relaxed);
    pool->running++;
    pool_notify(pool, WORK_SOON);
    double seconds = pool->run(pool->s, item);
    pool->running--;
    pool->tiny_streak =
        seconds < TINY_SECONDS ? MIN(pool->tiny_streak + 1, 2 * TINY_STREAK) : pool->tiny_streak / 2;
    if (pool->resuming)
        pthread_cond_signal(&pool->slot);
    returning_to = pool;
    runtime_pump(pool->s);
    returning_to = NULL;
}

static void *serve(void *argument)
{
    struct pool *pool = argument;
    runtime_lock(pool->s);
    pool->searching = false;
    for (find_work(pool); !pool->stopping; find_work(pool))
        run_next(pool);
    runtime_unlock(pool->s);
    return NULL;
}

static struct error *add_thread(struct pool *pool)
{
    if (!VEC_RESERVE(&pool->threads, 1))
        return error_no_memory();
    struct error *error = thread_start(&pool->threads.at[pool->threads.count], pool->name, serve, pool);
    if (!error) {
        pool->threads.count++;
        pool->searching = true;
    }
    return error;
}

struct error *pool_start(struct pool *pool, clsched *s, const char *name, int limit,
                         double (*run)(clsched *, struct link *))
{
    *pool = (struct pool){
        s, run, name, limit, .work = PTHREAD_COND_INITIALIZER, .slot = PTHREAD_COND_INITIALIZER};
    return add_thread(pool);
}

void pool_push(struct pool *pool, struct link *item, bool urgent)
{
    list_insert_after(&pool->queue, urgent ? NULL : pool->queue.last, item);
}

void pool_notify(struct pool *pool, enum urgency urgency)
{
    if (!can_take(pool) || returning_to == pool)
        return;
    if (pool->searching) {
        if (pool->urgency < (int)urgency)
            atomic_store_explicit(&pool->urgency, urgency, memory_order_relaxed);
    } else if (pool->sleeping) {
        pool->searching = pool->summoned = true;
        pthread_cond_signal(&pool->work);
    } else {
        error_release(add_thread(pool)); /* the threads that there are will get to it */
    }
}

void pool_suspend(struct pool *pool)
{
    pool->running--;
    if (pool->resuming)
        pthread_cond_signal(&pool->slot);
    pool_notify(pool, WORK_NOW);
}

void pool_resume(struct pool *pool)
{
    pool->resuming++;
    while (pool->running >= pool->limit)
        pthread_cond_wait(&pool->slot, &pool->s->lock);
    pool->resuming--;
    pool->running++;
}

void pool_stop(struct pool *pool)
{
    if (!pool->s)
        return;
    pool->stopping = true;
    pool->urgency = WORK_NOW;
    pthread_cond_broadcast(&pool->work);
    runtime_unlock(pool->s);
    VEC_EACH (thread, &pool->threads)
        pthread_join(*thread, NULL);
    runtime_lock(pool->s);
    free(pool->threads.at);
}
