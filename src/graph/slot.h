/* One task in one pass: takes it through the hooks of its op. */
#ifndef GRAPH_SLOT_H
#define GRAPH_SLOT_H

#include "graph/pass.h"

struct slot {
    const struct step *step;
    const struct op *op; /* NULL for a loop, and before the task is bound */
    struct op_call call;
    struct value *values;
    struct operand **inputs;
    struct operand result;
    struct dealer *dealer; /* or NULL */
    bool is_left_out;
    bool begun;     /* a hook was called, so `settle` is due */
    bool submitted; /* all the tasks that use its inputs are, or are left with a sink or a lazy array */
};

/* `step` belongs to the pass's block, or to one around it. */
struct slot *slot_of(struct pass *pass, const struct step *step);

/* These return errors that are still to be blamed. */
struct error *slot_bind(struct pass *pass, const struct step *step);
struct error *slot_open(struct pass *pass, const struct step *step,
                        struct work *work); /* binds, and starts on the header */
struct error *slot_describe(struct pass *pass, const struct step *step);
struct error *slot_launch(struct pass *pass, const struct step *step, struct work *work);
struct error *slot_submit(struct pass *pass, const struct step *step, struct work *work);

void slot_release_result(struct slot *slot);

/* Consumes the error, which may be NULL, and makes it start with the task's file or else with the task. */
struct error *step_blame(const struct step *step, const struct value *values, struct error *error);

/* Likewise, but the work's own failure is blamed on the task that had it. `slot` may be NULL for that one. */
struct error *slot_blame(const struct slot *slot, const struct work *work, struct error *error);

#endif
