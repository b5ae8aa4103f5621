/* A graph goes through these stages, each with a file of its own:
 *
 *   source   the text                        arrange  when each task may be submitted
 *   node     the YAML tree                   survey   every item listed, every output claimed
 *   params   the user's values               verify   users' code loaded, and checked against its arguments
 *   check    the program, with typed values  run      passes made lazily, and submitted in serial order */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "graph/journal/journal.h"
#include "graph/passes.h"
#include "graph/survey.h"
#include "graph/team/duties.h"
#include "graph/team/team.h"

#include <stdio.h>

/* An item to show in pictures. */
struct sample {
    const struct block *block;
    uint64_t index;
};

struct clsched_graph {
    clsched_graph_options options;
    struct reporter reporter;
    enum { GRAPH_LOADED, GRAPH_CHECKED, GRAPH_VERIFIED, GRAPH_PREPARED, GRAPH_RAN } stage;
    bool unreadable; /* loading failed, so the parameters are not known */

    struct source source;
    struct node *root;
    param_list params;
    text_list reserved; /* files that the caller will write */
    struct block program;
    struct listings listings;
    clsched_graph_totals totals; /* without the outcomes of dealt items, which the team has */
    struct sample samples[3];
    size_t sample_count;

    struct journal journal;
    struct roll *rolls;   /* one for each step, which only loops fill, and one for a graph without loops */
    struct entry whole;   /* of the tasks outside the loops */
    uint64_t names_print; /* of all passes' names */
    struct team team;
};

static inline struct scope graph_scope(const clsched_graph *graph)
{
    return (struct scope){.params = &graph->params, .folder = graph->source.folder};
}

/* Goes through all passes without running them: lists the items, counts them, checks the values that vary,
 * refuses outputs that collide, and finds which items an earlier run has done. */
void graph_survey(clsched_graph *graph);

/* For the survey: sets the journal's place, unless there are no outputs. */
struct error *graph_locate_journal(clsched_graph *graph);

/* After it: an item of an outermost loop, and whether any of those carries state. */
struct entry graph_item(const clsched_graph *graph, const struct step *loop, uint64_t index);
bool graph_carries_state(const clsched_graph *graph);

/* Whether an item is this shard's, and still to be done. */
bool graph_item_is_due(const clsched_graph *graph, const struct step *loop, uint64_t index);

struct error *graph_check_space(clsched_graph *graph, clsched *s);

void graph_verify(clsched_graph *graph, clsched *s);

/* For a handle that has devices. */
void graph_dry_run(clsched_graph *graph, clsched *s);
void graph_execute(clsched_graph *graph, clsched *s);

/* Returns whether the application asks to stop. */
bool graph_tell_progress(clsched_graph *graph);

/* For an item that is done. */
void graph_note_sample(clsched_graph *graph, const struct block *block, uint64_t index);

/* What `print` writes, for the caller to free, or NULL when there is no memory. */
char *capture(void (*print)(FILE *out, const void *subject), const void *subject);

/* Takes a struct block, as a subject of `capture`. */
void program_draw(FILE *out, const void *program);

#endif
