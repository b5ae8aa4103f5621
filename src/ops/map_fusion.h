/* Adjacent `map` tasks as one kernel. A call that hands its work on submits nothing, and is noted in the
 * `own` state of its reader, which `settle` frees. */
#ifndef OPS_MAP_FUSION_H
#define OPS_MAP_FUSION_H

#include "ops/map_kernel.h"
#include "ops/op.h"

/* The parameters of `map`. */
enum { MAP_EXPR, MAP_DTYPE, MAP_CLIP };

/* The arrays that a kernel reads, each once. */
struct map_inputs {
    int count;
    const struct array *arrays[MAP_MOST_INPUTS];
    const char *ids[MAP_MOST_INPUTS];
};

enum dtype map_computed_dtype(const struct op_call *call);

/* Leaves the call's work to its sole reader, if that changes neither the result nor how it can fail. */
bool map_hand_on(struct op_call *call);

/* Starts the kernel that does the call's work and all that was handed on to it. Its rows are left to plan. */
void map_gather(const struct op_call *call, struct map_kernel *kernel, struct map_inputs *inputs);

#endif
