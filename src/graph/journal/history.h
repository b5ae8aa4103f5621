/* What a journal says of earlier runs. Once loaded, any thread may ask it. */
#ifndef GRAPH_JOURNAL_HISTORY_H
#define GRAPH_JOURNAL_HISTORY_H

#include "base/table.h"
#include "graph/journal/place.h"

struct rows {
    size_t size;
    char bytes[];
};

/* A zeroed one is empty. */
struct history {
    struct table items; /* from fingerprints to their struct rows */
    struct table marks; /* stamps, births, and stamps with their items */
};

/* Reads the journal, with what runs have not yet added to it. It changes no file. */
struct error *history_load(struct history *history, const struct place *place);
struct error *history_load_locked(struct history *history, const struct place *place); /* with the lock */
void history_free(struct history *history);

/* NULL unless the item was done. */
const struct rows *history_item(const struct history *history, uint64_t item);

/* For a file that has been examined: whether a run wrote it, though it may have changed since. */
bool history_owns(const struct history *history, const struct record *file);

/* Whether a run wrote it, and something else has written to it since. */
bool history_finds_changed(const struct history *history, const struct record *file);

/* Whether it is as that item left it. */
bool history_vouches(const struct history *history, const struct record *file, uint64_t item);

/* With the lock: rewrites a journal of which most is outdated. */
struct error *history_compact(const struct place *place);

#endif
