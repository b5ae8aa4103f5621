/* What an FFT library has to offer. Adding one is a file that defines an engine, and a line in fft/plan.c. */
#ifndef OPS_FFT_ENGINE_H
#define OPS_FFT_ENGINE_H

#include "ops/fft/fft.h"

/* Past this length, a library may split an axis with buffers of its own: up to twice the data. */
enum { LONG_AXIS = 4096 };

/* The axes of a grid that are longer than 1, x first. */
struct fft_axes {
    int count;
    size_t n[3];
    bool is_complex;
};

struct fft_engine {
    const char *name;
    unsigned (*version)(void);

    /* The data and the temporary buffer hold `bytes` each. Any `*state` is destroyed after a failure. */
    struct error *(*create)(clsched_call *call, const struct fft_axes *axes, size_t bytes, void **state);
    struct error *(*run)(clsched_call *call, void *state, enum fft_direction direction, cl_mem data,
                         cl_mem temporary);
    void (*destroy)(void *state);

    /* May be NULL. An engine that says no is passed over. */
    bool (*suits)(cl_device_id device, const struct fft_axes *axes);
};

extern const struct fft_engine LANES_ENGINE, VKFFT_ENGINE, CLFFT_ENGINE;

/* False on a CPU, where it is only ordinary memory. */
bool fft_has_local_memory(cl_device_id device);

/* Tries the engines in turn, and each on both grids. The list ends with NULL. */
struct error *fft_plan_from(const struct fft_engine *const *engines, clsched_call *call,
                            const struct fft_grid grids[2], cl_mem data, cl_mem temporary,
                            struct fft_plan **plan);

/* One attempt at a plan, with two buffers that its self-test overwrites. */
struct fft_trial {
    cl_mem data, temporary;
    struct error *(*create)(clsched_call *call, const struct fft_trial *trial, struct fft_plan *plan);
    struct error *(*prove)(clsched_call *call, const struct fft_trial *trial, const struct fft_plan *plan,
                           bool *right);
};

/* Makes the plan's state, and proves it unless there is a verdict for this device, grid and `version`. */
struct error *fft_try(clsched_call *call, const struct fft_trial *trial, const char *version,
                      struct fft_plan *plan);

/* That is no fault of a plan's, and another plan would give other bits. */
bool fft_plan_lacks_memory(const struct error *error);

/* For a loop over attempts. The first consumes the outcome of one; the second frees the plan after the last.
 */
bool fft_plan_is_taken(struct error *outcome, struct error **first);
struct error *fft_plan_give_up(struct error *first, struct fft_plan **plan);

/* Sets `*right` to whether the plan computes the DFT and its inverse. An error means that it could not be
 * tried. */
struct error *fft_prove(clsched_call *call, const struct fft_trial *trial, const struct fft_plan *plan,
                        bool *right);

#endif
