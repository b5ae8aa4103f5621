/* A checked graph: blocks of steps, where a step is a task or a loop around another block. It points into the
 * tree of nodes, and does not change once check_graph has made it. */
#ifndef GRAPH_PROGRAM_H
#define GRAPH_PROGRAM_H

#include "graph/values.h"

struct step;

/* The graph's own tasks at depth 0, or the body of a loop. */
struct block {
    const struct block *outer;
    int depth;
    struct step *steps;
    size_t count, loop_count;
    uint64_t paths_use_loops; /* like `uses_loops` of struct expansion, over all the paths inside */

    /* The tasks, here or further in, whose `shared` state lasts for one pass of this block. */
    VEC(const struct step *) sharers;
};

struct argument {
    const struct node *node; /* NULL if it was left out */
    bool varies;             /* with a loop's variable */
};

struct task {
    const struct op *op;
    const char *id; /* or NULL */
    VEC(const struct step *) inputs;
    VEC(const char *) input_ids;

    int param_count;
    struct argument *arguments;
    struct value *values; /* unset where the argument varies */
    bool varies;

    size_t last_use; /* the last step of its own block that reads its result, or holds a task that does */

    /* The block that lists it among its `sharers`. That is the graph's own, except that an op that gathers
     * has one output for each pass of the innermost loop whose variable is in its path. */
    int shared_depth;
    size_t shared_index;
};

struct loop {
    const struct node *patterns; /* of a `foreach`; NULL in a `repeat` */
    bool stack;
    uint64_t repeats;
    struct block body;
};

struct step {
    const struct node *node;
    const struct block *block;
    bool is_loop;
    struct task task;
    struct loop loop;
};

void program_free(struct block *block);

/* The op's own check. This and task_bind set `*param` to the index of the parameter at fault, or to -1. */
struct error *task_check(const struct task *task, const struct value *values, int *param);

/* Makes and checks the values of one pass of a task. Give them back to task_unbind, also after an error. */
struct error *task_bind(const struct task *task, const struct scope *scope, struct value **values,
                        int *param);
void task_unbind(const struct task *task, struct value *values);

/* Where to point for a parameter of a task, or for the task itself if `param` is -1 or was left out. */
struct position task_position(const struct step *step, int param);

#endif
