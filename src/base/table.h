/* The hash table, from bytes to pointers. A zeroed one is empty. Keys are copied; values are not owned. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_entry {
    void *key; /* NULL in a free slot */
    size_t key_size;
    uint64_t hash;
    void *value;
};

struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

/* Stable between runs, and not cryptographic. */
uint64_t hash_bytes(const void *bytes, size_t size);

/* NULL when the key is absent. */
void *table_get(const struct table *table, const void *key, size_t key_size);

/* Adds or replaces. False when there is no memory. */
bool table_put(struct table *table, const void *key, size_t key_size, void *value);

/* Empties the table. `free_value` may be NULL. */
void table_clear(struct table *table, void (*free_value)(void *));

#endif
