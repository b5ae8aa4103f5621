/* A checked graph: blocks of steps, where a step is a task or a loop around another block. It points into the
 * tree of nodes, and does not change once check_graph has made it and arrange_program has arranged it.
 *
 * The steps of a block are submitted in waves, and in their order within each. A task that reads a result of
 * unknown layout is in a later wave than the task that launches its making, and so is whatever must follow
 * it. The sinks of a wave are swept together at its end, so a task that reads a reduction is in a later wave
 * too. A loop has a wave to itself. */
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

    /* Arranged: */
    int last_wave;
    const struct step *changes; /* the outermost of its steps' */
};

struct argument {
    const struct node *node; /* NULL if it was left out */
    bool varies;             /* with a loop's variable */
};

struct task {
    const struct op *op;
    const char *id; /* or NULL */
    VEC(struct step *) inputs;
    VEC(const char *) input_ids;

    int param_count;
    struct argument *arguments;
    struct value *values;     /* unset where the argument varies, but for the parts of args that do not */
    const struct value *args; /* the one among them that is a PARAM_ARGS, or NULL */
    bool varies;

    /* The block that lists it among its `sharers`. That is the graph's own, except that an op that gathers
     * has one output for each pass of the innermost loop whose variable is in its path. */
    int shared_depth;
    size_t shared_index;

    /* Arranged: */
    size_t readers;              /* how many tasks name its id */
    const struct step *reader;   /* the last of them */
    const struct step *last_use; /* the step of its own block after which its result can be released */
    bool may_fuse;               /* into `reader` */
    bool is_wanted_whole;        /* by a reader, as one tile */
    bool informs;                /* the choice of another task's tiles, by its values */
    uint64_t changed_bit;        /* stands for its result if any task changes that in place, else 0 */
    uint64_t shares;             /* the bits of the changing arrays and lanes that other passes use too */
};

struct loop {
    const struct node *patterns; /* of a `foreach`; NULL in a `repeat` */
    bool varies;                 /* its patterns do, with the variable of an outer loop */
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

    /* Arranged: */
    int wave;
    const struct step
        *changes; /* the outermost maker, outside its block, of an array changed here or within */

    /* By duties_assign: */
    bool is_left_out; /* in this process */
    bool
        is_repeatable; /* another process may run it too, with its sources in the block, to the same effect */
};

/* `each` points to each step in turn. The body of a task has none, and no address to add their count to. */
#define BLOCK_EACH(each, block)                                                                              \
    for (struct step * (each) = (block)->steps; (each) && (each) < (block)->steps + (block)->count; (each)++)

/* The loop whose body the block is. */
static inline const struct step *block_loop(const struct block *block)
{
    return CONTAINER_OF(block, const struct step, loop.body);
}

/* The step of the graph's own block that it is, or lies in. */
static inline const struct step *step_outermost_loop(const struct step *step)
{
    while (step->block->outer)
        step = block_loop(step->block);
    return step;
}

/* Either may be NULL. */
static inline const struct step *step_outermost(const struct step *a, const struct step *b)
{
    return !a || (b && b->block->depth < a->block->depth) ? b : a;
}

/* The wave in which the task's result is described and submitted. */
static inline int step_result_wave(const struct step *step)
{
    return step->wave + (step->task.op->launch && step->task.readers);
}

/* The outermost `changes` of the steps from `first` on. */
const struct step *block_changes_from(const struct block *block, size_t first);

/* The scope of a loop's body, with stand-ins for its variables. */
struct scope loop_stand_in(const struct loop *loop, const struct scope *outer);

/* Whether it has one output for the whole run. */
static inline bool task_gathers_all(const struct task *task)
{
    return task->op->gathers && task->shared_depth == 0;
}

/* Whether the task changes this input in place. */
bool task_changes(const struct task *task, size_t input);

/* The path of the library whose function the task calls in this process, or NULL. */
const char *task_library(const struct task *task);

/* Whether a step from `first` on, or one inside it, calls that library and is not left out. */
bool block_calls_library(const struct block *block, size_t first, const char *library);

/* Whether the task runs in a lane. */
bool task_is_ordered(const struct task *task);

/* See `name` in struct op_call. `values` may be NULL. */
const char *task_name(const struct task *task, const struct value *values);

/* A call with what does not depend on the pass. */
struct op_call task_call(const struct task *task, const struct value *values);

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
