#include "graph/team/offers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct offer {
    struct link link;
    struct turn turn;
    uint64_t next, tiles;
    int owner, helpers;
    bool is_withdrawn;
    char failure[sizeof((struct answer){0}.failure)];
    bool tried[]; /* by each rank */
};

static bool add(struct offers *self, const struct note *note, struct answer *answer)
{
    struct offer *offer = calloc(1, sizeof *offer + (size_t)self->ranks);
    if (!offer)
        return false;
    *offer = (struct offer){.turn = note->turn, .next = 1, .tiles = note->number, .owner = note->rank};
    offer->tried[note->rank] = true;
    answer->number = offer->turn.offer = ++self->made;
    list_append(&self->open, &offer->link);
    return true;
}

static uint64_t draw(struct offer *offer, const struct note *note)
{
    offer->next = MAX(offer->next, note->number);
    if (offer->is_withdrawn || offer->next >= offer->tiles)
        return UINT64_MAX;
    offer->helpers += note->flag;
    return offer->next++;
}

/* After a helper's failure the output cannot be whole, so no more is dealt. */
static void end_help(struct offer *offer, const struct note *note, const char *failure)
{
    offer->helpers--;
    if (!note->size || *offer->failure)
        return;
    snprintf(offer->failure, sizeof offer->failure, "%.*s", (int)note->size, failure);
    offer->next = offer->tiles;
}

static void apply(struct offers *self, struct offer *offer, const struct note *note, const char *bytes,
                  struct answer *answer)
{
    if (note->kind == NOTE_TILE)
        answer->number = draw(offer, note);
    if (note->kind == NOTE_HELPED)
        end_help(offer, note, bytes);
    if (note->kind == NOTE_POLL) {
        answer->flag |= offer->helpers > 0;
        memcpy(answer->failure, offer->failure, sizeof answer->failure);
    }
    offer->is_withdrawn |= note->kind == NOTE_WITHDRAW;
    if (offer->is_withdrawn && !offer->helpers) {
        list_remove(&self->open, &offer->link);
        free(offer);
    }
}

bool offers_take(struct offers *self, const struct note *note, const char *bytes, struct answer *answer)
{
    if (note->kind == NOTE_OFFER)
        return add(self, note, answer);
    answer->number = UINT64_MAX;
    LIST_EACH (offer, &self->open, struct offer, link)
        if (note->turn.offer ? offer->turn.offer == note->turn.offer
                             : offer->is_withdrawn && offer->owner == note->rank)
            apply(self, offer, note, bytes, answer);
    return true;
}

static double need_of(const struct offer *offer)
{
    return (double)(offer->tiles - MIN(offer->next, offer->tiles)) / (offer->helpers + 1);
}

struct turn offers_choose(struct offers *self, uint64_t loop, int rank)
{
    struct offer *best = NULL;
    LIST_EACH (offer, &self->open, struct offer, link)
        if (offer->turn.loop == loop && !offer->is_withdrawn && !offer->tried[rank] &&
            need_of(offer) > (best ? need_of(best) : 0))
            best = offer;
    if (!best)
        return (struct turn){0};
    best->tried[rank] = true;
    return best->turn;
}

void offers_free(struct offers *self)
{
    LIST_EACH (offer, &self->open, struct offer, link)
        free(offer);
}
