/* The `args` of a user's kernel or function, and how they become the arguments of a task. */
#ifndef OPS_STAGE_ARGS_H
#define OPS_STAGE_ARGS_H

#include "ops/op.h"

enum { STAGE_MOST_ARGS = 64, STAGE_EXTENTS = 8 };

/* The roles up to ROLE_OUT pass an array. */
enum stage_role { ROLE_IN, ROLE_INOUT, ROLE_OUT, ROLE_SHAPE, ROLE_ORIGIN, ROLE_VALUE };

struct stage_arg {
    enum stage_role role;
    clsched_arg plain;    /* all of a value; the kind alone for the other roles */
    int input;            /* the index of the id that it names, or -1 */
    struct layout layout; /* an `out`'s shape unless it is like an input, and its dtype if `has_dtype` */
    bool has_dtype;
};

/* The scalar kind that is one element of each dtype. */
extern const clsched_arg_kind ELEMENT_KINDS[DTYPE_COUNT];

static inline bool stage_is_array(const struct stage_arg *arg)
{
    return arg->role <= ROLE_OUT;
}

static inline bool stage_writes(const struct stage_arg *arg)
{
    return arg->role == ROLE_INOUT || arg->role == ROLE_OUT;
}

/* The first argument in this role, or NULL. */
const struct stage_arg *stage_find(const struct value *args, enum stage_role role);

/* Of the array that the argument passes or names. */
struct layout stage_layout(const struct op_call *call, const struct stage_arg *arg);

/* The lengths of x, y, z, c and t, or of unnamed axes from the last. The rest are 1. */
void stage_extents(const struct layout *layout, int64_t extents[STAGE_EXTENTS]);

struct error *stage_check(const struct op_call *call, const struct value *args);
struct error *stage_describe(const struct op_call *call, const struct value *args, struct layout *result);

/* The bytes of the `out`s other than the result. */
size_t stage_spare_bytes(const struct op_call *call, const struct value *args);

/* One task's arguments. They point into this struct. */
struct binding {
    int count;
    clsched_arg args[STAGE_MOST_ARGS];
    clsched_buffer *owned[STAGE_MOST_ARGS];          /* released by stage_unbind; may be NULL */
    int64_t vectors[STAGE_MOST_ARGS][STAGE_EXTENTS]; /* the values of `shape` and `origin` */
};

/* Call stage_unbind even if this fails. */
struct error *stage_bind(const struct op_call *call, const struct value *args, struct binding *binding);
void stage_unbind(struct binding *binding);

#endif
