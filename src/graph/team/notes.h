/* What ranks tell rank 0's desk, and what it answers. A request is a row of notes, each followed by its
 * bytes, and the answer is to the last. All ranks are one build on one kind of machine. */
#ifndef GRAPH_TEAM_NOTES_H
#define GRAPH_TEAM_NOTES_H

#include <clsched/graph.h>

enum { MOST_GRANTED = 64 };

/* An item of an outermost loop, which is named by its step. A graph without loops is item 0 of the step past
 * its last. */
struct turn {
    uint64_t loop, index;
    uint64_t offer, step; /* if `offer` is not 0: only to help with the output of that step of the item */
};

enum outcome { OUTCOME_DONE, OUTCOME_FAILED, OUTCOME_RESUMED };

enum note_kind {
    NOTE_JOIN,   /* `number` is the job's fingerprint; `flag` answers whether it is rank 0's */
    NOTE_DRAW,   /* up to `number` items of the loop; the rank holds `held`, and `flag` says that it idles */
    NOTE_ENDED,  /* `number` is the outcome, and the bytes are the item's rows */
    NOTE_RETURN, /* of an item that was drawn, and is still to do */
    NOTE_OFFER,  /* of an output with `number` tiles; `number` answers with its name */
    NOTE_TILE,   /* draws one, from `number` on; with `flag` the rank becomes a helper if it gets one */
    NOTE_HELPED, /* by a helper that has ended; the bytes say why it failed, if it did */
    NOTE_POLL, /* `flag` answers whether the offer has helpers; offer 0 is all that the rank has withdrawn */
    NOTE_WITHDRAW, /* of an offer */
    NOTE_MESSAGE,  /* `number` is its kind; the bytes are its item and its text, each ending in a NUL */
    NOTE_PROGRESS, /* `number` is the millionths that are done of an unfinished item */
    NOTE_STOP,     /* all ranks */
    NOTE_LEAVE,    /* the rank's last */
};

struct note {
    int32_t kind, rank, status, flag;
    struct turn turn;
    uint64_t number, held, size;
};

struct answer {
    bool stops;
    bool flag;       /* of a draw: that there may be more to do in this loop */
    uint64_t number; /* of a draw: how many indexes */
    uint64_t crowd; /* of an offer or a tile: the ranks for each unfinished item, once none is left to draw */
    struct turn help;
    union {
        uint64_t indexes[MOST_GRANTED];
        char failure[MOST_GRANTED * sizeof(uint64_t)]; /* of a poll: a helper's, or "" */
    };
};

_Static_assert(sizeof(struct answer) <= sizeof(clsched_answer), "the public type must hold an answer");

#endif
