/* The interface of every op. Adding one is a file that defines a struct op, and a line in ops/table.c. That
 * table drives the checking of graph files and --help. An op only submits tasks: it starts no thread. */
#ifndef OPS_OP_H
#define OPS_OP_H

#include "array/array.h"
#include "base/vec.h"

enum param_type {
    PARAM_TEXT,
    PARAM_INPUT_PATH,  /* text; the graph keeps outputs from replacing it */
    PARAM_OUTPUT_PATH, /* text; the graph refuses collisions before anything runs */
    PARAM_BOOL,        /* integer, 0 or 1 */
    PARAM_INTEGER,     /* integer */
    PARAM_NUMBER,      /* number; the text is kept too */
    PARAM_CHOICE,      /* integer, an index into `choices` */
    PARAM_DTYPE,       /* integer, an enum dtype */
    PARAM_INTEGERS,    /* count and integers: a list of up to MAX_RANK, or one alone */
    PARAM_NUMBERS,     /* count and numbers, likewise */
    PARAM_TEXTS,       /* text: a list is joined with commas */
};

struct param {
    const char *name;
    enum param_type type;
    bool required;
    const char *fallback;       /* the default, as a user would write it, or NULL */
    const char *const *choices; /* ends with NULL */
    double least, most;         /* the range of integers and numbers; equal values mean any */
    const char *help;
};

struct value {
    bool set; /* given, or taken from `fallback`; an empty value counts as not given */
    const char *text;
    int64_t integer;
    double number;
    int count;
    int64_t integers[MAX_RANK];
    double numbers[MAX_RANK];
};

/* What a whole run shares. It outlives every task of the run. */
struct op_run {
    clsched *s;
    bool overwrite;
    _Atomic(const char *) fft_engine; /* a static name, set by the tasks that use one */
};

/* One pass of one task of a graph. It stays in place, with its values, until `settle` has returned, so its
 * tasks may point to it; `inputs` and `result` are valid only during `describe` and `submit`. */
struct op_call {
    struct op_run *run;
    const char *id;             /* the task's id, or NULL */
    const char *item;           /* the name or step of the innermost loop's pass, or "" outside loops */
    const struct value *values; /* in the order of the op's params */

    int input_count;
    const char *const *input_ids;
    const struct array *const *inputs;
    struct array *result; /* made by the caller, from what `describe` said */

    void **shared; /* the op's own state across the passes of this task; starts as NULL */
    void *own;     /* the op's own state for this pass; starts as NULL */

    VEC(clsched_future *) futures; /* filled by op_submit; the caller waits for and releases them */
};

/* Hooks are listed in the order of their calls, and all but `submit` may be NULL. All but `open` are called
 * on the thread that runs the graph. Messages need not name the task or the item: the caller adds them. */
struct op {
    const char *name, *help;
    const struct param *params; /* other than `in`; ends with a NULL name */
    int least_inputs, most_inputs;
    bool gathers; /* all passes share one output, so its path may repeat between them */

    /* Checks values before anything runs, without opening files. Only `values` and the input ids are set.
     * On an error it sets `*param` to the index of the parameter to point at. */
    struct error *(*check)(const struct op_call *call, int *param);

    /* Opens a file's header, in a host task, a few items ahead. Only `run`, `values` and `own` are set. */
    struct error *(*open)(struct op_call *call);

    /* Gives the result's layout, or says why the inputs do not suit. NULL for an op with no result. It uses
     * only the inputs' layouts, and submits nothing. */
    struct error *(*describe)(struct op_call *call, struct layout *result);

    struct error *(*submit)(struct op_call *call);

    /* Called once for every pass that got as far as `open` or `describe` or `submit`, in loop order, when
     * all the tasks of its item have ended. `succeeded` is about the whole item. Frees `own`. */
    struct error *(*settle)(struct op_call *call, bool succeeded);

    /* Called once at the end of the run, if `*shared` was set. Frees it. `keep` is false when the run was
     * stopped, and an output that is not whole must then be discarded. */
    struct error *(*finish)(void *shared, bool keep);
};

/* Ends with NULL. */
extern const struct op *const OPS[];

const struct op *op_find(const char *name);

/* Submits a task on behalf of the pass, which fails if the task does. */
struct error *op_submit(struct op_call *call, const clsched_task *task);

#endif
