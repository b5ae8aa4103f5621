/* Typed arrays of up to five axes, of any size. clsched cuts them into tiles, which stay on the devices that
 * computed them; what does not fit there goes to the host, and then to disk. Calls only submit tasks, unless
 * their comment says that they wait. For an array of very many tiles they block until most are done.
 *
 * An array from a file or from cells is lazy: it is made, tile by tile, each time that something consumes it,
 * and so is what is computed from it. Other arrays are stored.
 *
 * As in clsched.h, a call that fails records its error on the handle and returns NULL or a status, and calls
 * that are given that NULL fail in turn. Any number of threads may call clsched_array_read on one array;
 * other calls on a shared array are theirs to order. */
#ifndef CLSCHED_ARRAY_H
#define CLSCHED_ARRAY_H

#include <clsched/clsched.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct clsched_array clsched_array;

typedef enum {
    CLSCHED_UINT8 = 1,
    CLSCHED_INT8,
    CLSCHED_UINT16,
    CLSCHED_INT16,
    CLSCHED_UINT32,
    CLSCHED_INT32,
    CLSCHED_UINT64,
    CLSCHED_INT64,
    CLSCHED_FLOAT32,
    CLSCHED_FLOAT64,
} clsched_dtype;

enum { CLSCHED_MOST_AXES = 5, CLSCHED_MOST_INPUTS = 16 };

/* Elements are in C order: the last axis is contiguous. */
typedef struct {
    clsched_dtype dtype;
    size_t shape[CLSCHED_MOST_AXES];  /* the axes that are absent come last, as 0 */
    char axes[CLSCHED_MOST_AXES + 1]; /* letters of "tczyx", in that order; by default the last of "zyx" */
    double voxel[3];                  /* z, y, x, in micrometres; 0 where unknown */
} clsched_layout;

/* A length of 0 reaches to the end of its axis. */
typedef struct {
    size_t start[CLSCHED_MOST_AXES], shape[CLSCHED_MOST_AXES];
} clsched_region;

#define CLSCHED_LAYOUT(...) (&(const clsched_layout){__VA_ARGS__})
#define CLSCHED_REGION(...) (&(const clsched_region){__VA_ARGS__})

/* ---- Making and reading ---- */

/* Copies `init`, or reads as zeros if it is NULL. Zeros take no memory before a task needs them. */
CLSCHED_API clsched_array *clsched_array_new(clsched *s, const clsched_layout *layout, const void *init);

/* Zeros for NULL. */
CLSCHED_API clsched_layout clsched_array_layout(const clsched_array *array);
CLSCHED_API size_t clsched_array_count(const clsched_array *array);

/* Waits, and copies a region, or everything if it is NULL, to `to`. Of a lazy array it makes only that. */
CLSCHED_API int clsched_array_read(clsched_array *array, const clsched_region *region, void *to);

/* Waits, and gives the element at this index in C order, or NaN on failure. */
CLSCHED_API double clsched_array_value(clsched_array *array, size_t index);

/* A new array that is a region of this one. */
CLSCHED_API clsched_array *clsched_array_crop(clsched_array *array, const clsched_region *region);

/* Makes a lazy array once, and stores it. */
CLSCHED_API int clsched_array_keep(clsched_array *array);

/* Lets the host tasks that are submitted from now on use the array as an input. Its tiles can then never be
 * written. */
CLSCHED_API int clsched_array_freeze(clsched_array *array);

/* Gives up the handle at once; what was computed from it is not affected. NULL is ignored. clsched_close
 * releases those that are left. */
CLSCHED_API void clsched_array_release(clsched_array *array);

/* ---- Computing ----
 *
 * These return a new array. With `into`, the result takes the place of that array's contents instead, and it
 * is returned. If it is also an input, each of its tiles goes as soon as it has been used. */

/* An OpenCL C expression for each element, such as "sqrt(a) * 2 + b". Inputs broadcast by axis name, and one
 * of a single element goes with any. It is computed in float32, or in float64 if an input is that or an
 * integer of 32 bits or more. */
typedef struct {
    const char *expr;
    clsched_array *in[CLSCHED_MOST_INPUTS]; /* a, b, c and so on */
    clsched_dtype
        dtype; /* by default that of `into`, else the one that it is computed in; an integer one rounds */
    bool clip; /* clamp values that do not fit the dtype, and give 0 for NaN, instead of failing */
    clsched_array *into;
} clsched_map_spec;

#define CLSCHED_MAP(...) (&(const clsched_map_spec){__VA_ARGS__})
CLSCHED_API clsched_array *clsched_map(clsched *s, const clsched_map_spec *map);

/* What lies beyond the ends of `a b c`. */
typedef enum {
    CLSCHED_EDGE_NEAREST,  /* a a [a b c] c c */
    CLSCHED_EDGE_ZERO,     /* 0 0 [a b c] 0 0 */
    CLSCHED_EDGE_PERIODIC, /* b c [a b c] a b */
    CLSCHED_EDGE_MIRROR,   /* c b [a b c] b a */
} clsched_edge;

/* A kernel that reads the neighbours of each element. It is run for each tile with its halo, as
 *
 *     kernel void f(global T *out, global const U *in..., long8 shape, long8 origin, args...)
 *
 * `shape` is the x, y, z, c and t of what is passed, and `origin` where that starts in the whole array. There
 * is a work-item for each x, y and z, halo included, so it must skip those whose neighbours it cannot read.
 * `out` starts as zeros, and has the layout of the first input. An input with other z, y and x is passed
 * whole. */
typedef struct {
    clsched_kernel *kernel;
    clsched_array *in[CLSCHED_MOST_INPUTS];
    size_t halo[3]; /* z, y, x */
    clsched_edge edge;
    const clsched_arg *args; /* values and local memory; CLSCHED_ARGS fills this and the count */
    int arg_count;
    size_t local[3];     /* x first; the work-items are then rounded up to whole groups */
    clsched_dtype dtype; /* by default that of the first input */
    clsched_array *into;
} clsched_stencil_spec;

#define CLSCHED_STENCIL(...) (&(const clsched_stencil_spec){__VA_ARGS__})
CLSCHED_API clsched_array *clsched_stencil(clsched *s, const clsched_stencil_spec *stencil);

/* An array of one element. `rule` is "sum", "min", "max", or an associative and commutative expression over a
 * and b, such as "max(fabs(a), fabs(b))". With the same budgets and device models, the bits are the same on
 * every run. A sum has 64 bits (of float32, only where the devices have float64), the extremes keep the
 * dtype, and an expression is computed as in a map. */
CLSCHED_API clsched_array *clsched_reduce(clsched_array *array, const char *rule);

/* ---- Collectives. They move tiles ahead of their use, and never change a value. Tasks fetch what they lack
 * anyway, and a copy may be evicted again when its memory is wanted. ---- */

/* Deals the array out among the devices, by their budgets. Maps and stencils then run where its tiles are. */
CLSCHED_API int clsched_scatter(clsched_array *array);

/* Puts a copy of every tile on every device. */
CLSCHED_API int clsched_broadcast(clsched_array *array);

/* Joins the tiles into one, on the device with this index or on CLSCHED_HOST; or on every device. */
CLSCHED_API int clsched_gather(clsched_array *array, int device);
CLSCHED_API int clsched_all_gather(clsched_array *array);

/* A new array, on every device: the rule of clsched_reduce, element by element and in their order, over
 * arrays of one shape and dtype. It has that dtype. */
CLSCHED_API clsched_array *clsched_all_reduce(clsched_array *const *arrays, size_t count, const char *rule);

/* ---- Tiles, for tasks of your own. Both calls first store a lazy array. ---- */

typedef struct {
    clsched_buffer *buffer; /* holds the region in C order; lent until the next other call on the array */
    clsched_region region;
    const char *devices; /* for a task's `devices`: where the tile stays, or NULL for anywhere */
} clsched_tile;

CLSCHED_API size_t clsched_array_tiles(clsched_array *array);
CLSCHED_API clsched_tile clsched_array_tile(clsched_array *array, size_t index);

/* ---- Cells: a lazy array whose parts are each computed once, when they are first read ---- */

/* A host task that writes all of the cell to `data`, in C order. Several run at once. */
typedef int clsched_cell_function(clsched_call *call, const clsched_region *cell, void *data, void *user);

typedef struct {
    /* Either the cells are those of a lazy array, which this freezes, or a function computes them. */
    clsched_array *of;
    clsched_layout layout;
    clsched_cell_function *function;
    void *user;

    size_t cell[CLSCHED_MOST_AXES]; /* by default 128x256x256 or 2048x2048, of one channel and time point */

    /* Cells are also kept in this folder, for any process, under what they are computed from. For `of` that
     * is known: the files, ops and settings behind it. For a function, or an array that your own code has had
     * a hand in, `key` must name the computation and its parameters, and `files` what it reads. */
    const char *cache_dir;
    const char *key;
    const char *const *files; /* ends with NULL */
} clsched_cells_spec;

#define CLSCHED_CELLS(...) (&(const clsched_cells_spec){__VA_ARGS__})
CLSCHED_API clsched_array *clsched_cells(clsched *s, const clsched_cells_spec *cells);

typedef struct {
    uint64_t cells;
    uint64_t computed, loaded; /* by this array so far */
} clsched_cell_totals;

/* Zeros for an array that is not of cells. */
CLSCHED_API clsched_cell_totals clsched_cells_totals(const clsched_array *array);

#ifdef __cplusplus
}
#endif
#endif
