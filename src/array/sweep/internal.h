/* What the files of a sweep share. It goes through its steps, one for each tile of its sinks, twice. The
 * first time only lists what each step wants of each tiled array, so that the second can cut those pieces
 * from a tile as soon as it is there, and let it go. */
#ifndef ARRAY_SWEEP_INTERNAL_H
#define ARRAY_SWEEP_INTERNAL_H

#include "array/pieces.h"
#include "array/sweep.h"

/* A tile of a stored array, or of a lazy one with a grid of its own. */
struct supply {
    VEC(struct piece) wanted; /* in the order of the steps; a buffer is set from its cutting to its use */
    size_t used;
    clsched_buffer *buffer; /* from its making until the last piece is cut */
    bool planned;           /* its making, in this round */
};

/* An array that the sweep draws on. */
struct source {
    struct array *array;
    size_t first_input;   /* in the sweep's `edges` */
    struct region extent; /* holds all that is wanted of it, once `reached` */
    bool reached;
    int dying_references; /* if that is all of them, its tiles can go as they are used */
    size_t last_part;     /* 1 + the index of its last part in this step, or 0 */
    double worked;        /* elements that its units would make it work on */
    struct grid grid;
    struct supply *supplies; /* NULL unless it is tiled */
};

enum part_kind {
    PART_MAKE,   /* by the method */
    PART_SUPPLY, /* likewise, but a tile of its own grid, for PART_GATHER to use */
    PART_GATHER, /* from its tiles */
    PART_JOIN,   /* from other parts of the same array */
};

/* A region of an array that a step needs. */
struct part {
    enum part_kind kind;
    size_t source, previous; /* the latter like `last_part` */
    struct region region;
    size_t tile;
    size_t first_input, input_count; /* in the sweep's `links` */
    bool for_device;                 /* where its first user is */
    int uses;
    clsched_buffer *buffer;
};

enum round { ROUND_MEASURE, ROUND_LIST, ROUND_SUBMIT };

struct sweep {
    struct work *work;
    struct list sinks;
    struct grid steps;
    const struct array *leader; /* the array whose tiles the steps are, or NULL */

    VEC(struct source) sources; /* each after its inputs */
    VEC(size_t) edges;          /* indices of sources */
    VEC(size_t) roots;          /* one for each sink */

    struct dealer *dealer; /* if the steps are dealt */
    enum round round;
    VEC(struct part) parts; /* of one step, each after its inputs */
    VEC(size_t) links;      /* indices of parts; the first are one for each sink */
};

static inline struct sink *first_sink(const struct sweep *sweep)
{
    return LIST_ITEM(sweep->sinks.first, struct sink, link);
}

static inline struct request part_request(const struct sweep *sweep, const struct part *part)
{
    return (struct request){part->region,
                            part->kind == PART_SUPPLY ? sweep->sources.at[part->source].grid.step : NULL};
}

static inline bool sink_has(const struct sink *sink, const struct grid *steps, size_t step)
{
    return sink->has && sink->has(sink, steps, step);
}

/* sweep.c. A step that is not made is still delivered, without a buffer. */
struct error *step_submit(struct sweep *sweep, size_t step, bool is_made);

/* dealt.c */
struct dealer *dealt_by(const struct sweep *sweep); /* NULL if the steps are not to be dealt */
struct error *dealt_sweep(struct sweep *sweep);
struct error *dealt_await_helpers(struct sweep *sweep);

/* sources.c */
struct error *sources_find(struct sweep *sweep);
struct error *check_tile_count(const struct layout *layout, size_t count); /* each takes time to list */
struct error *source_tile(struct source *source, const struct grid *grid);
void sources_forget(struct sweep *sweep); /* what the rounds so far have listed */
void sources_free(struct sweep *sweep);

/* parts.c: lists the parts of the step for this region. False when there is no memory. */
bool parts_plan(struct sweep *sweep, const struct region *region);

/* load.c */

/* A budget should hold this many steps, so that reading, transfers and computing overlap. */
enum { STEPS_IN_FLIGHT = 4 };

/* What one step takes. Index 1 is a device. */
struct load {
    struct room peak[2];         /* of any one task */
    size_t total[2], largest[2]; /* the arrays of all its tasks, and of one */
    size_t spare[2];
    size_t widest; /* array that is made for it */
    double cost;
};

/* Without the memory to plan it, a step takes more than any budget. */
struct load step_load(struct sweep *sweep, const struct region *region);
bool load_can_run(const struct budgets *budgets, const struct load *load, struct room device);
bool load_overlaps(const struct budgets *budgets, const struct load *load);

/* steps.c. The wish is empty for an array of another shape than the sinks have. */
struct wish steps_wish(const struct sweep *sweep, const struct array *array);
struct error *steps_choose(struct sweep *sweep);

/* Gives a grid of its own to each lazy array whose units the listed steps would make over and over. */
struct error *steps_avoid_repeats(struct sweep *sweep, bool *changed);

#endif
