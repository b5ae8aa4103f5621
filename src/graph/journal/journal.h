/* What a run tells its journal. An output is recorded before it takes its name, so a later run knows it as
 * ours whenever a kill came. An item is recorded after its outputs are on disk. That is done for many items
 * at once, by a task. */
#ifndef GRAPH_JOURNAL_JOURNAL_H
#define GRAPH_JOURNAL_JOURNAL_H

#include "graph/journal/history.h"
#include "graph/journal/tenure.h"

#include <pthread.h>

/* Outputs that have their names, and the records of items that wait for them to be on disk. */
struct batch {
    VEC(char *) outputs;
    bool is_large; /* too many to list, so their file systems are flushed whole */
    byte_list records;
};

/* A zeroed one keeps no records. */
struct journal {
    struct place place;
    struct history history;
    struct intentions intentions;
    bool is_open;

    struct witness witness;
    struct tenure tenure;
    pthread_mutex_t lock; /* guards `next` */
    struct batch next, saving;
    clsched_future *future; /* of the task that has `saving` */
    double due;
};

/* For a journal whose place and intentions are known. Call journal_close even if this fails. */
struct error *journal_open(struct journal *self, enum entrance entrance);

/* `rows` are what the item added to tables of the whole run. */
struct error *journal_add_item(struct journal *self, uint64_t item, const char *rows, size_t size);

/* Starts to save a batch if one is due. Returns the failure of the last, once. */
struct error *journal_tick(struct journal *self, clsched *s);

/* Waits until everything so far is saved. */
struct error *journal_save(struct journal *self);

/* Saves, and adds to the history what other runs have recorded. None starts or ends until journal_close. */
struct error *journal_catch_up(struct journal *self);

struct error *journal_close(struct journal *self);
void journal_free(struct journal *self);

#endif
