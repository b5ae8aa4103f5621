/* The dealer through which the sweep of an output offers its tiles, or helps with those of another rank. */
#include "graph/run.h"
#include "graph/slot.h"

#include "array/sweep.h"

#include <stdlib.h>
#include <string.h>

struct tile_dealer {
    struct dealer dealer;
    clsched_graph *graph;
    struct turn turn;
    bool has_joined; /* a helper, by drawing a tile */
};

static struct tile_dealer *own(struct dealer *dealer)
{
    return CONTAINER_OF(dealer, struct tile_dealer, dealer);
}

static void offer(struct dealer *dealer, size_t tiles)
{
    struct tile_dealer *self = own(dealer);
    struct answer answer = team_ask(self->graph, (struct note){NOTE_OFFER, .turn = self->turn, tiles});
    self->turn.offer = answer.number;
    dealer->crowd = answer.crowd;
}

static size_t draw(struct dealer *dealer, size_t least)
{
    struct tile_dealer *self = own(dealer);
    bool joins = dealer->helps && !self->has_joined;
    struct answer answer =
        team_ask(self->graph, (struct note){NOTE_TILE, .flag = joins, .turn = self->turn, least});
    if (answer.stops || answer.number == UINT64_MAX)
        return SIZE_MAX;
    self->has_joined = true;
    dealer->crowd = answer.crowd;
    return answer.number;
}

/* After a stop, tiles may have gone to no one. */
static struct error *poll_helpers(struct dealer *dealer, bool *is_pending)
{
    struct tile_dealer *self = own(dealer);
    struct answer answer = team_ask(self->graph, (struct note){NOTE_POLL, .turn = self->turn});
    if (self->graph->team.stops)
        return error_new(CLSCHED_CANCELLED, "cancelled");
    *is_pending = answer.flag;
    return *answer.failure && !*is_pending ? error_new(CLSCHED_FAILED, "%s", answer.failure) : NULL;
}

static void keep_only_sources(struct pass *item, size_t output)
{
    const struct block *block = item->block;
    for (size_t i = 0; i < block->count; i++)
        item->slots[i].is_left_out = i != output;
    for (size_t i = output + 1; i-- > 0;)
        VEC_EACH (input, &block->steps[i].task.inputs)
            if ((*input)->block == block && !item->slots[i].is_left_out)
                item->slots[*input - block->steps].is_left_out = false;
}

struct error *tiles_begin(clsched_graph *graph, struct pass *item)
{
    const struct block *block = item->block;
    bool helps = item->turn.offer;
    if (helps)
        keep_only_sources(item, item->turn.step);
    if (graph->options.rank.count <= 1 || !graph->rolls[item->turn.loop].has_tiles)
        return NULL;
    for (size_t i = 0; i < block->count; i++) {
        if (!block->steps[i].is_repeatable || !block->steps[i].task.op->is_sink || item->slots[i].is_left_out)
            continue;
        struct tile_dealer *self = malloc(sizeof *self);
        if (!self)
            return error_no_memory();
        *self = (struct tile_dealer){{helps, 1, offer, draw, poll_helpers}, graph, item->turn};
        self->turn.step = i;
        item->slots[i].dealer = &self->dealer;
    }
    return NULL;
}

void tiles_end(clsched_graph *graph, struct pass *item)
{
    const char *failure = item->help_failure ? item->help_failure->message
                          : item->dropped    ? "a rank gave up its tiles"
                                             : "";
    for (size_t i = 0; i < item->block->count; i++) {
        struct tile_dealer *self = item->slots[i].dealer ? own(item->slots[i].dealer) : NULL;
        if (self && self->dealer.helps && self->has_joined)
            team_post(graph, (struct note){NOTE_HELPED, .turn = self->turn, .size = strlen(failure)},
                      failure);
        else if (self && !self->dealer.helps && self->turn.offer)
            team_post(graph, (struct note){NOTE_WITHDRAW, .turn = self->turn}, NULL);
        free(self);
    }
}
