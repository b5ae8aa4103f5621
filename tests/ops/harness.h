/* Runs an op on arrays in memory, calling its hooks as a graph would. */
#ifndef TESTS_OPS_HARNESS_H
#define TESTS_OPS_HARNESS_H

#include "io/fixtures.h"
#include "ops/op.h"

enum { PASS_PARAMS = 12, PASS_INPUTS = 4 };

struct pass {
    const char *op;
    const char *params[PASS_PARAMS];         /* "name=value", with commas in a list */
    const struct image *inputs[PASS_INPUTS]; /* their ids are a, b, c and d */
    size_t tile;                             /* the length of a tile on every axis, or 0 for one tile */
    const char *item;
    bool item_fails; /* as if another task of the item had */
};

#define PASS(...) (&(const struct pass){__VA_ARGS__})

struct harness {
    struct op_run run;
    const struct op *gathering; /* the op that `shared` belongs to */
    void *shared;
    int result_status; /* of reading the last pass's result, even if the pass failed */
};

/* `options` may be NULL. Every `out` starts scribbled. */
void harness_open(struct harness *harness, const clsched_options *options);

/* Returns the pass's first error. `result` may be NULL; the caller frees its data, which is NULL on failure.
 */
struct error *harness_run(struct harness *harness, const struct pass *pass, struct image *result);

/* Ends the run of an op that gathers. */
struct error *harness_finish(struct harness *harness, bool keep);

void harness_close(struct harness *harness);

/* For a test_suite: opens the harness before each test, and closes it after. */
void harness_for_each_test(TCase *tests, struct harness *harness, const clsched_options *options);

/* Element i, as a double. */
double image_at(const struct image *image, size_t i);

/* Uniform values from `least` up to `beyond`, cut to whole numbers by an integer dtype. */
struct image uniform_image(uint64_t *seed, struct layout layout, double least, double beyond);

#endif
