/* What an array is, apart from its values. Elements are in C order: the last axis is contiguous. */
#ifndef ARRAY_LAYOUT_H
#define ARRAY_LAYOUT_H

#include "array/dtype.h"

enum { MAX_RANK = 5 };

struct layout {
    enum dtype dtype;
    int rank; /* 1 to MAX_RANK */
    size_t shape[MAX_RANK];
    char axes[MAX_RANK + 1];  /* a letter for each axis, in the order of "tczyx"; "" if they are unnamed */
    double voxel[3];          /* z, y, x, in micrometres; 0 where unknown */
    const char *const *names; /* static names for the elements of a record such as `stats`, else NULL */
    bool is_text;             /* no array but a program's text: uint8 on one axis, with a NUL appended */
};

struct region {
    size_t start[MAX_RANK], shape[MAX_RANK];
};

/* Names up to three axes as the last of "zyx". More stay unnamed. */
struct layout layout_plain(enum dtype dtype, int rank, const size_t *shape);

/* These stop at SIZE_MAX instead of overflowing. */
size_t layout_count(const struct layout *layout);
size_t layout_bytes(const struct layout *layout);
size_t region_count(const struct layout *layout, const struct region *region);

/* Whether the letters are some of "tczyx", in that order. */
bool axes_are_in_order(const char *letters);

/* The index of the axis with this letter, or -1. */
int layout_axis(const struct layout *layout, char letter);

/* The length of the axis with this letter, or 1 if it is absent. */
size_t layout_length(const struct layout *layout, char letter);

/* The lengths of z, y and x, likewise. */
void spatial_shape(const struct layout *layout, size_t shape[3]);

struct region layout_whole(const struct layout *layout);

/* Leaves out the axes whose bits are set in `dropped`, though never all: the last one then stays. */
struct layout layout_without(const struct layout *layout, unsigned dropped);

/* Leaves out the axes of length 1, likewise. */
struct layout layout_squeezed(const struct layout *layout);

/* The flat index in the array of the region's element number `element`. */
size_t region_index(const struct layout *layout, const struct region *region, size_t element);

/* A region lies in its array as runs of this many adjacent elements. */
size_t region_run(const struct layout *layout, const struct region *region);

/* The largest box that holds the region's elements from number `first` on, and at most `limit` >= 1. */
struct region region_part(const struct layout *layout, const struct region *region, size_t first,
                          size_t limit);

bool region_equal(int rank, const struct region *a, const struct region *b);

/* What both hold. They must overlap. */
struct region region_shared(int rank, const struct region *a, const struct region *b);

/* The smallest region that holds both. */
struct region region_around(int rank, const struct region *a, const struct region *b);

/* Grows the region to multiples of `unit`, or to the array's end. */
struct region region_rounded(const struct layout *layout, const struct region *region, const size_t *unit);

/* The layout of an array that is just this region. */
struct layout region_layout(const struct layout *layout, const struct region *region);

size_t region_bytes(const struct layout *layout, const struct region *region);

/* Copies what the regions share, from the memory of one to that of the other. */
void region_copy(const struct layout *layout, const struct region *to_region, void *to,
                 const struct region *from_region, const void *from);

/* One of `parts` equal parts of that. */
void region_copy_part(const struct layout *layout, const struct region *to_region, void *to,
                      const struct region *from_region, const void *from, size_t part, size_t parts);

/* For messages, returned by value: "32x64x64 uint16", and "z=3, y=10, x=7" for a flat index. */
struct layout_text {
    char text[160];
};
struct layout_text layout_text(const struct layout *layout);
struct layout_text layout_position_text(const struct layout *layout, size_t index);

/* "0.3, 0.108, 0.108 um (z, y, x)", with the sizes that are known, or "unknown". */
struct layout_text layout_voxel_text(const struct layout *layout);

#endif
