#include "base/table.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

/* Each bit of a word must reach all of the hash before the next word comes, or that one could undo it. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash ^= word;
    return random_next(&hash);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t hash = mix(1, size), word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    if (size)
        memcpy(&word, next, size);
    return mix(hash, word);
}

/* The key's slot, or the free one where it belongs. The capacity is a power of two, and never reached. */
static struct table_entry *find(const struct table *table, const void *key, size_t key_size, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        struct table_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->key_size == key_size && memcmp(entry->key, key, key_size) == 0))
            return entry;
    }
}

void *table_get(const struct table *table, const void *key, size_t key_size)
{
    return table->count ? find(table, key, key_size, hash_bytes(key, key_size))->value : NULL;
}

static bool grow(struct table *table)
{
    struct table grown = {.count = table->count, .capacity = table->capacity ? table->capacity * 2 : 16};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const struct table_entry *entry = &table->entries[i];
        if (entry->key)
            *find(&grown, entry->key, entry->key_size, entry->hash) = *entry;
    }
    free(table->entries);
    *table = grown;
    return true;
}

bool table_put(struct table *table, const void *key, size_t key_size, void *value)
{
    if (table->count * 2 >= table->capacity && !grow(table))
        return false;
    uint64_t hash = hash_bytes(key, key_size);
    struct table_entry *entry = find(table, key, key_size, hash);
    if (!entry->key) {
        void *copy = malloc(key_size + 1);
        if (!copy)
            return false;
        *entry = (struct table_entry){.key = memcpy(copy, key, key_size), .key_size = key_size, .hash = hash};
        table->count++;
    }
    entry->value = value;
    return true;
}

void table_clear(struct table *table, void (*free_value)(void *))
{
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].key && free_value)
            free_value(table->entries[i].value);
        free(table->entries[i].key);
    }
    free(table->entries);
    *table = (struct table){0};
}
