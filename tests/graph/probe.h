/* The op `probe`, which takes the place of the whole table of ops, so that tests can watch and steer a run.
 * Its result is one number: the hash of its `tag` plus its inputs. It gathers into `path`, if it has one. */
#ifndef TESTS_GRAPH_PROBE_H
#define TESTS_GRAPH_PROBE_H

#include "ops/op.h"

enum hook { HOOK_OPEN, HOOK_DESCRIBE, HOOK_SUBMIT, HOOK_TASK, HOOK_SETTLE };

extern struct probe {
    /* Called in each hook, on that hook's thread. True makes it fail. May be NULL. */
    bool (*fails)(enum hook hook, const char *tag);

    char tags[1 << 16]; /* those settled as succeeded, each followed by a space, as far as they fit */
    uint64_t digest;    /* of their results, in order */
    char outputs[256];  /* "PATH:ROWS " for each gathered output that was kept */
    atomic_int live, most_live, submitted;
} probe;

uint64_t probe_result(const char *tag, uint64_t sum_of_inputs);
uint64_t probe_digest(uint64_t digest, uint64_t result);

#endif
