#include "graph/graph.h"

#include "array/identity.h"

#include <stdlib.h>
#include <string.h>

enum moment { BEGUN, ENDED };

/* What a record starts with. Generations count from 1. */
struct head {
    uint64_t generation, names, prints;
};

static uint64_t key_of(uint64_t job, int shard, int count, enum moment moment)
{
    return identity_with_bytes(job, (int[]){shard, count, (int)moment}, 3 * sizeof(int));
}

/* Zeroed if there is no such record. */
static struct head head_of(const struct history *history, uint64_t key)
{
    const struct rows *record = history_item(history, key);
    struct head head = {0};
    if (record && record->size >= sizeof head)
        memcpy(&head, record->bytes, sizeof head);
    return head;
}

/* Of a shard's items as they are now. */
static uint64_t prints_of(const clsched_graph *graph, int shard)
{
    uint64_t prints = IDENTITY_START;
    for (const struct roll *roll = graph->rolls; roll < graph->rolls + graph->program.count; roll++) {
        size_t stride = roll->is_sampled ? 1 : (size_t)graph->options.shard.count;
        for (size_t i = roll->is_sampled ? 0 : (size_t)shard; roll->is_dealt && i < roll->entries.count;
             i += stride)
            prints = identity_with_number(prints, roll->entries.at[i].print);
    }
    return prints;
}

static struct error *leave_record(clsched_graph *graph, enum moment moment, const byte_list *rest)
{
    clsched_share shard = graph->options.shard;
    struct head head = {graph->team.shards.generation, graph->names_print, prints_of(graph, shard.index)};
    byte_list record = {0};
    struct error *error =
        bytes_append(&record, &head, sizeof head) && bytes_append(&record, rest->at, rest->count)
            ? journal_add_item(&graph->journal,
                               key_of(duties_command(graph), shard.index, shard.count, moment), record.at,
                               record.count)
            : error_no_memory();
    free(record.at);
    return error ? error : journal_save(&graph->journal);
}

struct error *shards_begin(clsched_graph *graph)
{
    clsched_share shard = graph->options.shard;
    struct shards *self = &graph->team.shards;
    struct history earlier = {0};
    struct error *error = history_load(&earlier, &graph->journal.place);
    uint64_t job = duties_command(graph), newest = 1;
    struct head own = head_of(&earlier, key_of(job, shard.index, shard.count, BEGUN));
    for (int i = 0; i < shard.count; i++) {
        struct head other = head_of(&earlier, key_of(job, i, shard.count, BEGUN));
        newest = MAX(newest, other.generation);
        if (other.generation && other.names != graph->names_print && other.names != own.names)
            self->rival = i + 1;
    }
    bool has_results = head_of(&earlier, key_of(job, shard.index, shard.count, ENDED)).generation == newest;
    self->generation = newest + (has_results && !graph->options.resume);
    history_free(&earlier);
    return error ? error : leave_record(graph, BEGUN, &(byte_list){0});
}

struct error *shards_end(clsched_graph *graph, const byte_list *own, byte_list *all, int *missing)
{
    const struct history *history = &graph->journal.history;
    int count = graph->options.shard.count;
    struct error *error = leave_record(graph, ENDED, own);
    if (!error)
        error = journal_catch_up(&graph->journal);
    uint64_t job = duties_command(graph);
    *missing = 0;
    for (int i = 0; i < count && !error; i++) {
        uint64_t key = key_of(job, i, count, ENDED);
        struct head head = head_of(history, key);
        const struct rows *record = history_item(history, key);
        if (head.generation != graph->team.shards.generation || head.names != graph->names_print ||
            head.prints != prints_of(graph, i))
            ++*missing;
        else if (!bytes_append(all, record->bytes + sizeof head, record->size - sizeof head))
            error = error_no_memory();
    }
    return error;
}
