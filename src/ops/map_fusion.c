#include "ops/map_fusion.h"

#include <stdlib.h>
#include <string.h>

/* The calls whose work was handed on to one, each after those that it reads. */
struct handed {
    int count;
    int more_inputs; /* at most this many arrays are read beyond the call's own number */
    const struct op_call *calls[MAP_MOST_STAGES];
};

static const struct handed *handed_to(const struct op_call *call)
{
    static const struct handed NONE;
    return call->own ? call->own : &NONE;
}

enum dtype map_computed_dtype(const struct op_call *call)
{
    for (int i = 0; i < call->input_count; i++) {
        enum dtype dtype = call->inputs[i]->layout.dtype;
        if (DTYPES[dtype].size >= 4 && dtype != DTYPE_FLOAT32)
            return DTYPE_FLOAT64;
    }
    return DTYPE_FLOAT32;
}

static bool is_checked(const struct op_call *call)
{
    return DTYPES[call->result->layout.dtype].kind != 'f' && !call->values[MAP_CLIP].integer;
}

/* A value that is broadcast would be computed over and over. */
static bool same_axes(const struct layout *a, const struct layout *b)
{
    return a->rank == b->rank && strcmp(a->axes, b->axes) == 0 &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

bool map_hand_on(struct op_call *call)
{
    struct op_call *reader = call->sole_reader;
    if (!reader || is_checked(call) || map_computed_dtype(call) != map_computed_dtype(reader) ||
        !same_axes(&call->result->layout, &reader->result->layout))
        return false;
    const struct handed *ours = handed_to(call), *theirs = handed_to(reader);
    int more_inputs = theirs->more_inputs + ours->more_inputs + call->input_count - 1;
    if (theirs->count + ours->count + 2 > MAP_MOST_STAGES ||
        reader->input_count + more_inputs > MAP_MOST_INPUTS)
        return false;
    if (!reader->own && !(reader->own = calloc(1, sizeof(struct handed))))
        return false;
    struct handed *all = reader->own;
    for (int i = 0; i < ours->count; i++)
        all->calls[all->count++] = ours->calls[i];
    all->calls[all->count++] = call;
    all->more_inputs = more_inputs;
    return true;
}

/* See `sources` in struct map_stage. */
static int source_of(const struct handed *handed, const struct array *array, const char *id,
                     struct map_inputs *inputs)
{
    for (int i = 0; i < handed->count; i++)
        if (handed->calls[i]->result == array)
            return MAP_MOST_INPUTS + i;
    for (int i = 0; i < inputs->count; i++)
        if (inputs->arrays[i] == array)
            return i;
    inputs->arrays[inputs->count] = array;
    inputs->ids[inputs->count] = id;
    return inputs->count++;
}

void map_gather(const struct op_call *call, struct map_kernel *kernel, struct map_inputs *inputs)
{
    const struct handed *handed = handed_to(call);
    *kernel = (struct map_kernel){.stage_count = handed->count + 1,
                                  .computed = map_computed_dtype(call),
                                  .result = call->result->layout.dtype,
                                  .checked = is_checked(call)};
    *inputs = (struct map_inputs){0};
    for (int at = 0; at < kernel->stage_count; at++) {
        const struct op_call *part = at < handed->count ? handed->calls[at] : call;
        struct map_stage *stage = &kernel->stages[at];
        *stage = (struct map_stage){part->values[MAP_EXPR].text, part->result->layout.dtype,
                                    part->input_count, part->input_ids};
        for (int i = 0; i < part->input_count; i++)
            stage->sources[i] = source_of(handed, part->inputs[i], part->input_ids[i], inputs);
    }
    kernel->input_count = inputs->count;
}
