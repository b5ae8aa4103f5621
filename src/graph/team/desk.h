/* The desk deals a shard's items to its ranks, and collects what becomes of them. Rank 0 has it. It answers
 * at once, on any thread, and looks at nothing but its own state. */
#ifndef GRAPH_TEAM_DESK_H
#define GRAPH_TEAM_DESK_H

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "graph/team/offers.h"

#include <pthread.h>

/* The items of one loop. */
struct deal {
    uint64_t next, end;
    VEC(uint64_t) resumed; /* in order; they are passed over */
    size_t passed;         /* of those */
    VEC(uint64_t) returned;
    uint64_t due, out; /* still to be dealt; dealt and not ended */
    bool has_tiles;    /* its items may make offers, so idle ranks stay */
};

struct desk {
    pthread_mutex_t lock;
    uint64_t job, stride;
    int ranks, left;
    bool stops, lacks_memory;
    struct deal *deals; /* one for each step of the program, and one more */
    size_t deal_count;
    struct offers offers;

    uint64_t done, failed;
    double *partials;   /* for each rank */
    byte_list results;  /* the NOTE_ENDED notes that have rows, or a failure */
    byte_list messages; /* the NOTE_MESSAGE notes that rank 0 has not taken */
    struct table said;  /* hashes of those so far */
};

/* For a graph that has been surveyed. Call desk_free even if this fails. */
struct error *desk_init(struct desk *self, const clsched_graph *graph);
void desk_free(struct desk *self);

struct answer desk_answer(struct desk *self, const char *request, size_t size);

/* What rank 0 takes from it now and then. The caller frees `messages`. */
struct news {
    uint64_t done, failed;
    double partial;
    bool all_left, lacks_memory;
    byte_list messages;
};
struct news desk_news(struct desk *self);

/* Both return false, having changed nothing: when there is no memory; at the end, or at a note cut short. */
bool notes_append(byte_list *notes, struct note note, const void *bytes);
bool notes_next(const char *notes, size_t size, size_t *at, struct note *note, const char **bytes);

#endif
