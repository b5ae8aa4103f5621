/* The outputs whose tiles the desk deals: each is offered by the rank that has its item, and helped with by
 * ranks that have run out of items. */
#ifndef GRAPH_TEAM_OFFERS_H
#define GRAPH_TEAM_OFFERS_H

#include "base/list.h"
#include "graph/team/notes.h"

struct offers {
    int ranks;
    uint64_t made;
    struct list open; /* and those that are withdrawn, until their helpers have ended */
};

/* Takes the notes from NOTE_OFFER to NOTE_WITHDRAW. False when there is no memory. */
bool offers_take(struct offers *self, const struct note *note, const char *bytes, struct answer *answer);

/* The offer of that loop which most needs a helper, and which the rank has not tried. Zeroed if there is
 * none. */
struct turn offers_choose(struct offers *self, uint64_t loop, int rank);

void offers_free(struct offers *self);

#endif
