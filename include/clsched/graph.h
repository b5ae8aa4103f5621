/* Graph files from C: load, set parameters, check, run. In libclsched-ops.
 *
 * One thread at a time may use a graph, and callbacks are made on that thread. The first error sticks: every
 * later call fails with it, so a program may check once, at clsched_graph_run. */
#ifndef CLSCHED_GRAPH_H
#define CLSCHED_GRAPH_H

#include <clsched/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct clsched_graph clsched_graph;

typedef enum {
    CLSCHED_MESSAGE_NOTE,    /* such as the files that a `foreach` passed over */
    CLSCHED_MESSAGE_REFUSAL, /* a wrong graph, parameter or output: nothing will run */
    CLSCHED_MESSAGE_FAILURE, /* work that failed; its text may have several lines, such as a build log */
    CLSCHED_MESSAGE_PLAN,    /* a line of what a dry run found */
    CLSCHED_MESSAGE_RESULT,  /* a line from an `info` task */
} clsched_message_kind;

/* Valid during the callback. File names appear as they are, with any control characters that they hold. */
typedef struct {
    clsched_message_kind kind;
    const char *item; /* the path or step that failed, or NULL outside loops */
    const char *text;
    const char *excerpt; /* a line of the graph file and a line with a caret, or NULL */
    const char *log;     /* the lines of a build log that go with a refusal, or NULL */
} clsched_message;

/* An item is a pass of an outermost loop. A graph without loops is one item. */
typedef struct {
    uint64_t items, done, failed;
    uint64_t skipped; /* not done by this run; counted when it has ended */
    uint64_t resumed; /* done by an earlier run; these count as skipped too */
    uint64_t here;    /* of those done, by this process and not by another rank */
    double partial;   /* a guess at how much of the next item is done, from 0 to 1 for each rank */
    const char *fft;  /* the static name of the FFT engine that was used, or NULL */
} clsched_graph_totals;

/* Only the library reads it. */
typedef struct {
    uint64_t words[72];
} clsched_answer;

/* Zero is the default for every field. */
typedef struct {
    bool overwrite; /* replace outputs that exist */
    bool resume;    /* skip the items that the journal shows as done, and replace the outputs of the others */
    bool fail_fast; /* give up the items after one that failed */

    /* Where the output of an `exec` waits to be read; default: $TMPDIR, else /var/tmp. It is not copied. */
    const char *spill_dir;

    void (*message)(const clsched_message *message, void *user);

    /* Called about ten times a second during a run. A non-zero return stops it: finished items are kept, and
     * the others leave no output. */
    int (*progress)(const clsched_graph_totals *totals, void *user);

    /* Runs only this share of the items. The last shard to end writes the tables. */
    clsched_share shard;

    /* For processes on one file system that draw items as they become free. Rank 0 prepares first, then the
     * others, and they run only if all have succeeded. Rank 0 gets the messages and the totals of all. */
    clsched_share rank;

    /* For a rank other than 0: carries the request to rank 0's clsched_graph_answer, and waits for the
     * answer. False if rank 0 is out of reach. */
    bool (*ask)(const void *request, size_t size, clsched_answer *answer, void *user);

    void *user;
} clsched_graph_options;

#define CLSCHED_GRAPH_OPTIONS(...) (&(const clsched_graph_options){__VA_ARGS__})

/* `name` is a built-in recipe, or else a file. `options` may be NULL. A graph that could not be read is still
 * returned, and holds the error. NULL means that there was no memory even for that. */
CLSCHED_API clsched_graph *clsched_graph_load(const char *name, const clsched_graph_options *options);

/* Gives a parameter a value in place of its default; giving several makes a list. The text is taken as it is,
 * and an empty one counts as not given. */
CLSCHED_API int clsched_graph_set(clsched_graph *graph, const char *name, const char *value);

/* Names a file that the caller will write, so that the check refuses it if the graph reads or writes it. */
CLSCHED_API int clsched_graph_reserve(clsched_graph *graph, const char *path);

/* Checks the tasks, lists all items, and refuses outputs that collide. It opens no image and needs no device.
 * After it, the two calls above are errors. */
CLSCHED_API int clsched_graph_check(clsched_graph *graph);

/* Checks the graph if that is still to do, and says whether it has a `kernel` task. */
CLSCHED_API bool clsched_graph_has_kernels(clsched_graph *graph);

/* Checks the graph, then loads its libraries, builds its kernels and checks their arguments. `s` may be NULL
 * if it has no kernels; if it has, this calls clsched_wait. */
CLSCHED_API int clsched_graph_verify(clsched_graph *graph, clsched *s);

/* In place of a run: opens each header, and tells in messages what each item would need and which would fail.
 * Writes nothing. Items that would succeed count as done. */
CLSCHED_API int clsched_graph_dry_run(clsched_graph *graph, clsched *s);

/* Verifies the graph if that is still to do, and makes the last refusals: of outputs that cannot fit on their
 * disk, or that another run is writing. From now until the run's end, they are this run's. */
CLSCHED_API int clsched_graph_prepare(clsched_graph *graph, clsched *s);

/* Prepares the graph if that is still to do, runs it, and ends with clsched_wait. A graph runs once. Returns
 * 0, the status of the first failure, or CLSCHED_CANCELLED if `progress` stopped it. */
CLSCHED_API int clsched_graph_run(clsched_graph *graph, clsched *s);

/* On rank 0, from clsched_graph_prepare until the graph is freed. Unlike the others, this call is safe from
 * any thread, and it must go on being made while the graph runs. It never waits for work. */
CLSCHED_API void clsched_graph_answer(clsched_graph *graph, const void *request, size_t size,
                                      clsched_answer *answer);

CLSCHED_API clsched_graph_totals clsched_graph_get_totals(const clsched_graph *graph);

/* An image file, with the settings for clsched_read. Valid during the callback. */
typedef struct {
    const char *path;
    const clsched_setting *settings;
    bool is_output;
} clsched_sample;

/* After a run: for each of the first three items that this process did, gives the image that it read, and
 * then the one that it wrote. */
CLSCHED_API void clsched_graph_samples(clsched_graph *graph,
                                       void (*take)(const clsched_sample *sample, void *user), void *user);

/* The first error, or "", and the graph's text in UTF-8. Both are valid until the graph is freed. */
CLSCHED_API const char *clsched_graph_error(const clsched_graph *graph);
CLSCHED_API const char *clsched_graph_text(const clsched_graph *graph);

/* NULL is ignored. */
CLSCHED_API void clsched_graph_free(clsched_graph *graph);

/* The tasks, with loops as clusters, in Graphviz's DOT, for the caller to free. NULL if they have an error.
 * Required parameters need no value, and no file is looked at. In place of a check or a run. */
CLSCHED_API char *clsched_graph_dot(clsched_graph *graph);

/* Text for people, which the caller frees, or NULL when there is no memory: a graph's opening comment and
 * parameters; the built-in recipes; the ops and their parameters. */
CLSCHED_API char *clsched_graph_help(const clsched_graph *graph);
CLSCHED_API char *clsched_recipes_help(void);
CLSCHED_API char *clsched_ops_help(void);

#ifdef __cplusplus
}
#endif
#endif
