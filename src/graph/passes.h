/* The passes that a loop makes. Each `foreach` is listed once, so a run has just the items that were checked.
 */
#ifndef GRAPH_PASSES_H
#define GRAPH_PASSES_H

#include "base/table.h"
#include "graph/listing.h"
#include "graph/program.h"

/* The listings made so far. A zeroed one is empty. */
struct listings {
    struct table by_request;
};

struct passes {
    uint64_t count;
    const struct listing *listing; /* NULL for a `repeat`; owned by the listings */
};

/* `scope` is that of the pass that holds the loop. A new listing reports the files that it passed over. */
struct error *passes_find(struct passes *passes, const struct step *loop, const struct scope *scope,
                          struct listings *listings, const struct reporter *reporter);

/* Whether all passes name the same files, which is so in a `repeat` where no path uses ${step}. */
bool passes_are_alike(const struct passes *passes, const struct step *loop);

struct scope passes_scope(const struct passes *passes, const struct scope *outer, uint64_t index);

void listings_free(struct listings *listings);

#endif
