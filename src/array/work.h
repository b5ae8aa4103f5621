/* The tasks that are submitted for one purpose, such as an item, and on whose behalf each is. */
#ifndef ARRAY_WORK_H
#define ARRAY_WORK_H

#include "array/budgets.h"
#include "array/layout.h"
#include "base/list.h"
#include "base/vec.h"

/* How often a thread that waits for tasks does its other duties. */
#define TICK_SECONDS 0.1

/* What a dry run finds out about a client. */
struct account {
    size_t host, device;  /* bytes, of its largest task in each */
    size_t tiles, sweeps; /* the tiles are those of all the sweeps */
    struct layout tile;   /* the largest */
    char note[64];
};

/* Whoever tasks and arrays work for, such as one call of an op. Each of them holds a reference. */
struct client {
    atomic_int references;
    atomic_bool failed;                /* one of its tasks is known to have */
    void (*free)(struct client *self); /* NULL if it outlives them anyway */
    struct account *account;           /* NULL but in a dry run */
};

/* Both accept NULL. */
struct client *client_retain(struct client *client);
void client_release(struct client *client);

struct watch {
    clsched_future *future;
    struct client *client;
};

/* For one thread at a time. */
struct work {
    clsched *s;
    const struct budgets *budgets;
    struct client *client; /* of what is submitted next; may be NULL */
    bool dry;              /* tasks only go into their clients' accounts */

    /* Called about ten times a second while work_pace or work_wait_for_first waits. May be NULL. */
    void (*tick)(void *user);
    void *user;

    VEC(struct watch) tasks;
    size_t ended; /* how many of them have been let go */
    size_t submitted;
    double share;      /* of the last sweep's tiles, that have been submitted */
    struct list sinks; /* see array/sweep.h */
    bool cancelled;
    struct error *failure; /* the first that is known */
    struct client *culprit;
};

/* A buffer of zeros. */
struct error *work_buffer(struct work *work, size_t bytes, clsched_buffer **buffer);

/* The work fails if the task is refused or fails. */
struct error *work_submit(struct work *work, const clsched_task *task);

/* Likewise, for a kernel that the user wrote, which may be blamed when its device fails. */
struct error *work_submit_untrusted(struct work *work, const clsched_task *task);

/* Consumes `error`, which may be NULL, as a failure of the current client. Returns the work's first. */
struct error *work_fail(struct work *work, struct error *error);

/* Lets go, in order, of the tasks that have ended. Returns the first that has not, or NULL. */
clsched_future *work_poll(struct work *work);

/* A guess at how much of it is done, from 0 to 1. */
double work_progress(const struct work *work);

/* Waits until few enough tasks are unfinished to submit more. */
void work_pace(struct work *work);

/* Waits until the first `count` tasks that were ever submitted have ended, or the work is cancelled. */
void work_wait_for_first(struct work *work, size_t count);

/* Waits for all, and returns the first failure. */
struct error *work_wait(struct work *work);

void work_cancel(struct work *work);

/* Moves the unfinished tasks of `from` to the end of `to`, or returns false when there is no memory. */
bool work_hand_over(struct work *from, struct work *to);

/* Its tasks must have been let go. */
void work_free(struct work *work);

#endif
