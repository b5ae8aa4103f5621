/* For ops that enqueue kernels of their own from an enqueue task. */
#ifndef OPS_LAUNCH_H
#define OPS_LAUNCH_H

#include "array/dtype.h"
#include "device/status.h"

#include <clsched/opencl.h>

enum { MOST_KERNELS = 16 };

/* The kernels of one program. They belong to one resource, so only one task sets their arguments at a time.
 */
struct kernels {
    cl_kernel at[MOST_KERNELS];
};

#define SOURCES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Joins the sources. Both lists end with NULL. Release the kernels even if this fails. */
struct error *kernels_build(struct kernels *kernels, clsched_call *call, const char *const *sources,
                            const char *options, const char *const *names);
void kernels_release(struct kernels *kernels);

/* A resource's `make` and `destroy`, for kernels that read elements of the type PIXEL. FP64 says if it is
 * double.
 */
int kernels_make(clsched_call *call, const char *const *sources, enum dtype pixel, const char *options,
                 const char *const *names, void **state);
void kernels_free(void *state);

struct launch_arg {
    size_t size;
    const void *value;
};

/* An argument: an lvalue of the parameter's type. */
#define ARG(lvalue) ((struct launch_arg){sizeof(lvalue), &(lvalue)})

/* Runs a kernel over at least `x`, `y` by `z` work-items, so it must check the first two. */
#define LAUNCH(call, kernel, x, y, z, ...)                                                                   \
    launch(call, kernel, (const size_t[]){x, y, z}, (const struct launch_arg[]){__VA_ARGS__, {0}})

struct error *launch(clsched_call *call, cl_kernel kernel, const size_t range[3],
                     const struct launch_arg *args);

/* Runs `groups` by `planes` work-groups of `threads`. */
#define LAUNCH_GROUPS(call, kernel, threads, groups, planes, ...)                                            \
    launch_exactly(call, kernel, (const size_t[]){(threads) * (groups), planes, 1},                          \
                   (const size_t[]){threads, 1, 1}, (const struct launch_arg[]){__VA_ARGS__, {0}})

struct error *launch_exactly(clsched_call *call, cl_kernel kernel, const size_t global[3],
                             const size_t local[3], const struct launch_arg *args);

struct error *mem_create(clsched_call *call, size_t size, cl_mem *mem);
struct error *mem_from(clsched_call *call, const void *contents, size_t size, cl_mem *mem);
void mem_release(cl_mem mem); /* NULL is ignored */

/* Blocks until the queue's earlier commands are over. */
struct error *mem_read(clsched_call *call, cl_mem mem, size_t offset, size_t size, void *to);

#endif
