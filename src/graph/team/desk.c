#include "graph/team/desk.h"

#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

/* A rank may hold items in advance as long as, being this many times slower, it would still end in time. */
enum { SLOWDOWN = 4 };

bool notes_append(byte_list *notes, struct note note, const void *bytes)
{
    return VEC_RESERVE(notes, sizeof note + note.size) && bytes_append(notes, &note, sizeof note) &&
           bytes_append(notes, bytes, note.size);
}

bool notes_next(const char *notes, size_t size, size_t *at, struct note *note, const char **bytes)
{
    if (size - *at < sizeof *note)
        return false;
    memcpy(note, notes + *at, sizeof *note);
    if (note->size > size - *at - sizeof *note)
        return false;
    *bytes = notes + *at + sizeof *note;
    *at += sizeof *note + note->size;
    return true;
}

static bool lay_out(struct deal *deal, const clsched_graph *graph, size_t loop, uint64_t stride)
{
    const struct roll *roll = &graph->rolls[loop];
    *deal = (struct deal){(uint64_t)graph->options.shard.index, roll->count, .has_tiles = roll->has_tiles};
    for (uint64_t i = deal->next; graph->journal.history.items.count && i < deal->end; i += stride)
        if (graph_item(graph, &graph->program.steps[loop], i).is_done && !VEC_PUSH(&deal->resumed, i))
            return false;
    deal->due = roll->own_count - deal->resumed.count;
    return true;
}

struct error *desk_init(struct desk *self, const clsched_graph *graph)
{
    size_t steps = graph->program.count;
    int ranks = MAX(graph->options.rank.count, 1);
    *self = (struct desk){.job = duties_job(graph),
                          .stride = (uint64_t)MAX(graph->options.shard.count, 1),
                          .ranks = ranks,
                          .deals = calloc(steps + 1, sizeof *self->deals),
                          .offers = {ranks},
                          .partials = calloc((size_t)ranks, sizeof *self->partials)};
    pthread_mutex_init(&self->lock, NULL);
    if (!self->deals || !self->partials)
        return error_no_memory();
    self->deal_count = steps + 1;
    for (size_t loop = 0; loop < steps; loop++)
        if (graph->rolls[loop].is_dealt && !lay_out(&self->deals[loop], graph, loop, self->stride))
            return error_no_memory();
    /* A graph without loops is out with rank 0 until that leaves. */
    self->deals[steps] =
        (struct deal){.out = 1, .has_tiles = graph->rolls[steps].has_tiles && graph->totals.items};
    return NULL;
}

void desk_free(struct desk *self)
{
    for (size_t i = 0; i < self->deal_count; i++) {
        free(self->deals[i].resumed.at);
        free(self->deals[i].returned.at);
    }
    offers_free(&self->offers);
    table_clear(&self->said, NULL);
    free(self->deals);
    free(self->partials);
    free(self->results.at);
    free(self->messages.at);
    pthread_mutex_destroy(&self->lock);
}

static uint64_t deal_one(struct deal *deal, uint64_t stride)
{
    deal->due--;
    deal->out++;
    if (deal->returned.count)
        return deal->returned.at[--deal->returned.count];
    for (; deal->passed < deal->resumed.count && deal->resumed.at[deal->passed] == deal->next; deal->passed++)
        deal->next += stride;
    deal->next += stride;
    return deal->next - stride;
}

/* Even a rank that idles gets no more than an even share of what is left. */
static uint64_t allowance(const struct desk *self, const struct deal *deal, const struct note *note)
{
    uint64_t ranks = (uint64_t)self->ranks, in_advance = deal->due / (SLOWDOWN * ranks);
    if (ranks == 1)
        return deal->due;
    if (note->held < in_advance)
        return in_advance - note->held;
    return deal->due && note->flag && note->held < divide_up(deal->due + deal->out, ranks);
}

static void draw(struct desk *self, struct deal *deal, const struct note *note, struct answer *answer)
{
    uint64_t count = self->stops ? 0 : allowance(self, deal, note);
    for (count = MIN(MIN(count, note->number), MOST_GRANTED); answer->number < count; answer->number++)
        answer->indexes[answer->number] = deal_one(deal, self->stride);
    if (!count && !deal->due && !note->held)
        answer->help = offers_choose(&self->offers, note->turn.loop, note->rank);
    answer->flag = deal->due || (deal->has_tiles && deal->out && self->ranks > 1);
}

/* What every rank finds outside the loops is said once. */
static bool take_message(struct desk *self, const struct note *note, const char *bytes)
{
    uint64_t hash = hash_bytes(bytes, note->size);
    bool is_result = note->number == CLSCHED_MESSAGE_RESULT;
    if (!is_result && table_get(&self->said, &hash, sizeof hash))
        return true;
    return (is_result || table_put(&self->said, &hash, sizeof hash, self)) &&
           notes_append(&self->messages, *note, bytes);
}

/* False when there is no memory. */
static bool take(struct desk *self, const struct note *note, const char *bytes, struct answer *answer)
{
    struct deal *deal = &self->deals[note->turn.loop];
    switch (note->kind) {
    case NOTE_JOIN:
        answer->flag = note->number == self->job;
        return true;
    case NOTE_DRAW:
        draw(self, deal, note, answer);
        return true;
    case NOTE_ENDED:
        deal->out--;
        ++*(note->number == OUTCOME_DONE ? &self->done : &self->failed);
        return (!note->size && note->number == OUTCOME_DONE) || notes_append(&self->results, *note, bytes);
    case NOTE_RETURN:
        deal->out--;
        deal->due++;
        return VEC_PUSH(&deal->returned, note->turn.index);
    case NOTE_MESSAGE:
        return take_message(self, note, bytes);
    case NOTE_PROGRESS:
        self->partials[note->rank] = 1e-6 * (double)note->number;
        return true;
    case NOTE_STOP:
        self->stops = true;
        return true;
    case NOTE_LEAVE:
        self->left++;
        self->partials[note->rank] = 0;
        self->deals[self->deal_count - 1].out -= note->rank == 0;
        return true;
    default:
        answer->crowd = deal->due ? 1 : divide_up((size_t)self->ranks, MAX(deal->out, 1));
        return offers_take(&self->offers, note, bytes, answer);
    }
}

struct answer desk_answer(struct desk *self, const char *request, size_t size)
{
    struct answer answer = {0};
    struct note note;
    const char *bytes;
    pthread_mutex_lock(&self->lock);
    for (size_t at = 0; notes_next(request, size, &at, &note, &bytes);) {
        memset(&answer, 0, sizeof answer);
        if (note.rank >= 0 && note.rank < self->ranks && note.turn.loop < self->deal_count &&
            !take(self, &note, bytes, &answer))
            self->stops = self->lacks_memory = true;
    }
    answer.stops = self->stops;
    pthread_mutex_unlock(&self->lock);
    return answer;
}

struct news desk_news(struct desk *self)
{
    pthread_mutex_lock(&self->lock);
    struct news news = {self->done, self->failed, .all_left = self->left == self->ranks,
                        .lacks_memory = self->lacks_memory, .messages = self->messages};
    for (int rank = 0; rank < self->ranks; rank++)
        news.partial += self->partials[rank];
    self->messages = (byte_list){0};
    pthread_mutex_unlock(&self->lock);
    return news;
}
