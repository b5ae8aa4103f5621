/* The interface of every op. Adding one is a file that defines a struct op, and a line in ops/table.c. That
 * table drives the checking of graph files and --help. An op only submits tasks: it starts no thread. */
#ifndef OPS_OP_H
#define OPS_OP_H

#include "array/array.h"
#include "base/table.h"
#include "base/vec.h"
#include "io/output.h"

enum param_type {
    PARAM_TEXT,
    PARAM_INPUT_PATH,  /* text; the graph keeps outputs from replacing it */
    PARAM_OUTPUT_PATH, /* text; the graph refuses collisions before anything runs */
    PARAM_CODE_PATH,   /* text; given relative to the graph file, and made to hold a slash */
    PARAM_BOOL,        /* integer, 0 or 1 */
    PARAM_INTEGER,     /* integer */
    PARAM_NUMBER,      /* number; the text is kept too */
    PARAM_CHOICE,      /* integer, an index into `choices` */
    PARAM_DTYPE,       /* integer, an enum dtype */
    PARAM_INTEGERS,    /* count and integers: a list of up to MAX_RANK, or one alone */
    PARAM_NUMBERS,     /* count and numbers, likewise */
    PARAM_TEXTS,       /* text: a list is joined with commas */
    PARAM_WORDS,       /* count and words: a list, with empty texts too; the text is its first */
    PARAM_ARGS,        /* count and args; the ids that they name are the task's inputs */
};

struct param {
    const char *name;
    enum param_type type;
    bool required;
    bool fixed;      /* it may not depend on a loop's variable */
    bool incidental; /* it has no bearing on the result, so changing it does not make an item to be redone */
    bool names_task; /* its text names a task that has no id */
    bool orders; /* a fixed bool that puts the task in a lane: its code path's if it has one, else its own */
    const char *fallback;       /* the default, as a user would write it, or NULL */
    const char *const *choices; /* ends with NULL */
    double least, most;         /* the range of integers and numbers; equal values mean any */
    const char *help;
};

struct stage_arg; /* see ops/stage/args.h */

struct value {
    bool set; /* given, or taken from `fallback`; an empty value counts as not given */
    const char *text;
    int64_t integer;
    double number;
    int count;
    int64_t integers[MAX_RANK];
    double numbers[MAX_RANK];
    char **words; /* ends with NULL */
    struct stage_arg *args;
};

/* Integers that are given for z, y, x, or for y, x, or one for all, as z, y, x. An axis left out gets 0. */
void value_on_axes(const struct value *value, size_t zyx[3]);

/* What a whole run shares. It outlives every task of the run. */
struct op_run {
    clsched *s;
    bool overwrite, resume;
    struct witness *witness;          /* or NULL */
    const char *spill_dir;            /* or NULL */
    size_t largest_array;             /* in bytes, of those submitted so far */
    struct table lanes;               /* see op_lane; whoever made the run clears it */
    _Atomic(const char *) fft_engine; /* a static name, set by the tasks that use one */

    /* Takes a line that the user asked for, on the thread that runs the graph. May be NULL. */
    void (*tell)(const char *line, void *listener);
    void *listener;
};

/* An array under an id. Its layout is known first, and the array once its task has been submitted. */
struct operand {
    struct layout layout;
    struct array *array;
};

/* One pass of one task of a graph. It stays in place, with its values, as long as its `client` has references
 * and until `settle` has returned, so its tasks and lazy arrays may point to it. `inputs` and `result` are
 * valid only from `describe` to `submit`, and `work` only in `launch` and `submit`. */
struct op_call {
    struct op_run *run;
    const char *id;             /* the task's id, or NULL */
    const char *name;           /* for its tasks: the op's, or for users' code the id or the code's name */
    const char *item;           /* the name or step of the innermost loop's pass, or "" outside loops */
    const struct value *values; /* in the order of the op's params */

    int input_count;
    const char *const *input_ids;
    struct operand *const *inputs; /* an op that changes one puts the new array in its place */
    struct operand *result;
    bool may_get_text; /* for `check`: an input comes from an op that has `launch` */

    struct work *work;
    struct client client;

    uint64_t print; /* the fingerprint of its item, or 0; see graph/survey.h */

    struct dealer *dealer; /* for an output whose tiles other processes could share, or NULL */

    /* An op that gathers may set these in `settle`, to what its `replay` would need. The caller frees it. */
    char *memo;
    size_t memo_size;
    bool defers; /* the memo is all that `settle` leaves: it is replayed later, perhaps by another process */

    void **shared; /* the op's own state across the passes of this task; starts as NULL */
    void *own;     /* the op's own state for this pass; starts as NULL */
};

struct disk_use {
    size_t about, least;
};

/* Hooks are listed in the order of their calls, and all but `submit` may be NULL. All but `open` are called
 * on the thread that runs the graph. Messages need not name the task or the item: the caller adds them. */
struct op {
    const char *name, *help;
    const struct param *params; /* other than `in`; ends with a NULL name */
    int least_inputs, most_inputs;
    bool gathers;     /* all passes share one output, so its path may repeat between them */
    bool is_sink;     /* it has no result */
    bool on_device;   /* its arrays are in device memory while it works */
    bool takes_text;  /* else an input that is text fails the pass */
    bool fuses;       /* its lazy result costs nothing as the input of the next call of this op */
    bool reduces;     /* its result is made by a sink, so it can be read only after the sinks are swept */
    unsigned informs; /* a bit for each input whose values decide the tiles, so that a dry run must make it */

    /* Whether it takes this input as one tile. NULL means never. Values that vary are not set. */
    bool (*needs_whole)(const struct value *values, int input);

    /* Checks values before anything runs, without opening files. Only `values` and the input ids are set.
     * On an error it sets `*param` to the index of the parameter to point at. */
    struct error *(*check)(const struct op_call *call, int *param);

    /* Loads users' code before anything runs, and checks it against the values, like `check`. Those that vary
     * are not set, or are zero in args. `run` is set too, and has a handle if the op is `on_device`. */
    struct error *(*verify)(const struct op_call *call, int *param);

    /* Opens a file's header, in a host task, a few items ahead. Only `run`, `values` and `own` are set. */
    struct error *(*open)(struct op_call *call);

    /* For an op whose result has no known layout before it has run: submits the tasks that read the inputs.
     * `describe` and `submit` get no inputs, and come when these have succeeded, if the result has a reader.
     */
    struct error *(*launch)(struct op_call *call);

    /* Gives the result's layout, or says why the inputs do not suit. The layout starts as zeros, and a task
     * with no result leaves it so. It uses only the inputs' layouts, and submits nothing. */
    struct error *(*describe)(struct op_call *call, struct layout *result);

    /* After `describe`: the bytes that it would write. */
    struct disk_use (*disk)(const struct op_call *call);

    /* Sets the result's array, which may be lazy, or leaves a sink with the work. A dry run calls this too.
     */
    struct error *(*submit)(struct op_call *call);

    /* Called once for every pass that got as far as `open` or `describe` or `submit`, in loop order, when
     * all the tasks of its item have ended. `succeeded` is about the whole item. Frees `own`. */
    struct error *(*settle)(struct op_call *call, bool succeeded);

    /* In place of all the above for a pass that an earlier run did. Only `run`, `values` and `shared` are
     * set. */
    struct error *(*replay)(struct op_call *call, const char *memo, size_t size);

    /* Called once at the end of the run, if `*shared` was set. Frees it. `keep` is false when the run was
     * stopped, and an output that is not whole must then be discarded. */
    struct error *(*finish)(void *shared, bool keep);
};

/* Ends with NULL. */
extern const struct op *const OPS[];

const struct op *op_find(const char *name);

struct output_rules op_output_rules(const struct op_call *call);

/* Refuses text where the op takes only arrays. */
struct error *op_check_inputs(const struct op *op, const struct op_call *call);

/* The run's lane for whatever `key` points to. */
struct error *op_lane(struct op_run *run, const void *key, clsched_lane **lane);

/* A `needs_whole`. */
bool op_always_whole(const struct value *values, int input);

/* Refuses a call that must have arrays of this size at once, if the budgets never allow that. */
struct error *op_check_room(const struct op_call *call, bool on_device, struct room need);

/* An input as one tile, for the caller to release. With `changes`, its tasks may write to that. */
struct error *op_whole(struct op_call *call, int input, bool changes, clsched_buffer **buffer);

/* Makes the result one tile of zeros, which is `call->result->array->tiles[0]`. */
struct error *op_whole_result(struct op_call *call, bool on_device);

#endif
