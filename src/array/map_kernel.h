/* The kernel that computes an expression for each element. Its source depends on dtypes and on which
 * axes are broadcast, but not on lengths, so that a folder of images of any sizes compiles it once. */
#ifndef ARRAY_MAP_KERNEL_H
#define ARRAY_MAP_KERNEL_H

#include "array/layout.h"
#include "base/error.h"

enum { MAP_MOST_INPUTS = 16, MAP_MOST_STAGES = 16, MAP_MOST_OUTER = MAX_RANK - 1, MAP_ELEMENTS_PER_ITEM = 4 };

/* One expression. Its value is rounded to `dtype`, as if it had been stored. */
struct map_stage {
    const char *expression;
    enum dtype dtype;
    int name_count;
    const char *names[MAP_MOST_INPUTS];
    int sources[MAP_MOST_INPUTS]; /* for each name: an input, or MAP_MOST_INPUTS plus an earlier stage */
};

/* The result is seen as rows: an input has either all the axes within a row, or none of them. */
struct map_kernel {
    int stage_count; /* the last one gives the result */
    struct map_stage stages[MAP_MOST_STAGES];
    enum dtype computed, result;
    bool checked; /* notes the first value that does not fit an integer result */
    bool aligned; /* every row starts at a multiple of MAP_ELEMENTS_PER_ITEM */
    int outer;    /* the number of axes that select a row */
    int input_count;
    struct {
        enum dtype dtype;
        bool has_rows;  /* else one element stands for a whole row */
        unsigned outer; /* a bit for each outer axis that it has, from the innermost */
    } inputs[MAP_MOST_INPUTS];
};

/* `map` takes the result, a uint if `checked`, the inputs, and then as ulongs the number of rows, their
 * length, and MAP_MOST_OUTER lengths of outer axes. `await_verdict` takes the result and the uint. See
 * cl/map.cl. */
struct map_program {
    clsched_kernel *map, *await_verdict;
};

/* The handle remembers it, since writing the source takes longer than a small image does. */
struct error *map_program_of(clsched *s, const struct map_kernel *kernel, struct map_program *program);

#endif
