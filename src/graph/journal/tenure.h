/* A run's hold on its outputs: its file in the journal's folder, from its start to its end. */
#ifndef GRAPH_JOURNAL_TENURE_H
#define GRAPH_JOURNAL_TENURE_H

#include "base/table.h"
#include "base/vec.h"
#include "graph/journal/place.h"
#include "graph/params.h"
#include "io/output.h"

/* What a run is going to write. A zeroed one is empty. */
struct intentions {
    VEC(uint64_t) names;
    struct table folders;       /* their paths are the keys */
    VEC(struct record) records; /* files that the user allowed to be replaced, and items that are void */
    text_list changed;          /* outputs of earlier runs that something else has written to since */
};

struct error *intentions_add(struct intentions *self, const struct place *place, const char *path);
struct error *intentions_add_folder(struct intentions *self, const char *path); /* without a claim on it */
void intentions_keep_only_folders(struct intentions *self);
void intentions_free(struct intentions *self);

struct tenure {
    const struct place *place;
    char tag[OUTPUT_TAG_SIZE];
    char *path;
    int fd;       /* open for appending, or -1 */
    int lock;     /* on the place, from tenure_hold on; else -1 */
    size_t found; /* the length of the part of `beside` that was there at the start */
};

enum entrance {
    ENTER_AS_HELPER, /* of a run that has entered already */
    ENTER,           /* refuses outputs that a living run has claimed, and clears up after the dead ones */
    ENTER_AND_TIDY,  /* also compacts the journal */
};

/* Call tenure_end even if this fails. */
struct error *tenure_begin(struct tenure *self, const struct place *place, struct intentions *intentions,
                           enum entrance entrance);

/* Appends with one call, so any thread may. */
struct error *tenure_append(const struct tenure *self, const char *text, size_t size);

/* Keeps all other runs from starting or ending until this one has. */
struct error *tenure_hold(struct tenure *self);

/* Moves the run's records to the journal, and leaves no new folder if there are none. */
struct error *tenure_end(struct tenure *self);

#endif
