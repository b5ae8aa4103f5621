/* An array's maxima along z, y and x, in bins. Channels and time points are projected too. */
#ifndef OPS_PROJECTION_H
#define OPS_PROJECTION_H

#include "ops/tiles.h"

enum { Z, Y, X };
enum { PROJECTION_MOST_BINS = 1024 }; /* on an axis */

/* The views from the top, along y and along x. Each is rows of doubles, which follow the view before. */
enum { TOP, FRONT, SIDE, VIEWS };
static const struct view {
    int down, across; /* axes */
} VIEW_AXES[VIEWS] = {[TOP] = {Y, X}, [FRONT] = {Z, X}, [SIDE] = {Y, Z}};

struct projection {
    size_t length[3], bins[3];
};

/* How many bins come before that view; VIEWS gives them all. */
size_t projection_start(const struct projection *projection, int view);

/* NaN and infinities are passed over, and a bin with nothing else is -INFINITY. */
struct error *projection_add(const struct projection *projection, const struct tile *tile, double *maxima);

#endif
