/* Choosing a plan that works, and remembering on disk which ones have proved right or wrong. */
#include "base/cache.h"
#include "base/text.h"
#include "base/util.h"
#include "device/status.h"
#include "ops/fft/engine.h"

#include <stdio.h>
#include <stdlib.h>

const char *const FFT_CHOICES[] = {
    [FFT_AUTO] = "auto", [FFT_FUSED] = "fused", [FFT_VKFFT] = "vkfft", [FFT_CLFFT] = "clfft", NULL};

static const struct fft_engine *const ENGINES[][4] = {
    [FFT_AUTO] = {&LANES_ENGINE, &VKFFT_ENGINE, &CLFFT_ENGINE},
    [FFT_VKFFT] = {&VKFFT_ENGINE},
    [FFT_CLFFT] = {&CLFFT_ENGINE}};

static struct fft_axes axes_of(const struct fft_grid *grid)
{
    struct fft_axes axes = {.is_complex = grid->is_complex};
    for (int axis = 2; axis >= 0; axis--) {
        size_t length = grid->n[axis] / (axis == 2 && grid->is_complex ? 2 : 1);
        if (length > 1)
            axes.n[axes.count++] = length;
    }
    return axes;
}

bool fft_has_local_memory(cl_device_id device)
{
    cl_device_local_mem_type type = CL_GLOBAL;
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_TYPE, sizeof type, &type, NULL);
    return type == CL_LOCAL;
}

size_t fft_plan_bytes(const struct fft_request *request)
{
    struct fft_axes axes = axes_of(&request->grids[1]);
    size_t tables = 0, grids = 0;
    for (int i = 0; i < axes.count; i++) {
        /* Another length is done as a convolution, up to four times as long. */
        size_t stretch = fft_length_is_fast(axes.n[i], false) ? 1 : 4, length = stretch * axes.n[i];
        tables += 64 * length;
        grids = MAX(grids, length > LONG_AXIS ? MAX(stretch, 2) : 0);
    }
    return saturating_add(tables, saturating_multiply(fft_request_bytes(request), grids));
}

struct fft_key fft_request_key(const struct fft_request *request)
{
    const size_t *first = request->grids[0].n, *second = request->grids[1].n;
    struct fft_key key;
    snprintf(key.text, sizeof key.text, "fft %s %d %zu %zu %zu or %zu %zu %zu", FFT_CHOICES[request->choice],
             request->grids->is_complex, first[0], first[1], first[2], second[0], second[1], second[2]);
    return key;
}

static char *verdict_key(clsched_call *call, const struct fft_plan *plan, const char *engine_version)
{
    char name[256] = "", version[256] = "", driver[256] = "";
    clGetDeviceInfo(clsched_call_device(call), CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(clsched_call_device(call), CL_DEVICE_VERSION, sizeof version, version, NULL);
    clGetDeviceInfo(clsched_call_device(call), CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    return text_format("fft verdict 1\n%s\n%s\n%s\n%s %s, %s, in place, %zu %zu %zu", name, version, driver,
                       plan->engine->name, engine_version, plan->grid.is_complex ? "complex" : "real",
                       plan->grid.n[0], plan->grid.n[1], plan->grid.n[2]);
}

struct error *fft_try(clsched_call *call, const struct fft_trial *trial, const char *version,
                      struct fft_plan *plan)
{
    char *key = verdict_key(call, plan, version);
    if (!key)
        return error_no_memory();
    size_t size = 0;
    char *verdict = cache_get(key, &size);
    bool right = !verdict || (size == 1 && *verdict == 'y');
    struct error *error = right ? trial->create(call, trial, plan) : NULL;
    if (!verdict && !error && !(error = trial->prove(call, trial, plan, &right)))
        cache_put(key, right ? "y" : "n", 1);
    if (!error && !right)
        error = error_new(CLSCHED_DRIVER, "it gives wrong results on this device%s",
                          verdict ? ", as clsched's cache remembers" : "");
    if (error && plan->state)
        plan->engine->destroy(plan->state);
    free(verdict);
    free(key);
    const size_t *n = plan->grid.n;
    return error_wrap(error, "%s on a grid of %zux%zux%zu", plan->engine->name, n[0], n[1], n[2]);
}

bool fft_plan_lacks_memory(const struct error *error)
{
    return error && (error->status == DEVICE_IS_FULL || error->status == CLSCHED_NO_MEMORY);
}

bool fft_plan_is_taken(struct error *outcome, struct error **first)
{
    if (!outcome || fft_plan_lacks_memory(outcome)) {
        error_release(*first);
        *first = NULL;
    }
    error_keep_first(first, outcome);
    return !outcome;
}

struct error *fft_plan_give_up(struct error *first, struct fft_plan **plan)
{
    free(*plan);
    *plan = NULL;
    return fft_plan_lacks_memory(first)
               ? first
               : error_wrap(first, "no FFT plan works; try another `fft` engine or device");
}

static struct error *create(clsched_call *call, const struct fft_trial *trial, struct fft_plan *plan)
{
    (void)trial;
    struct fft_axes axes = axes_of(&plan->grid);
    return plan->engine->create(call, &axes, fft_grid_bytes(&plan->grid), &plan->state);
}

struct error *fft_plan_from(const struct fft_engine *const *engines, clsched_call *call,
                            const struct fft_grid grids[2], cl_mem data, cl_mem temporary,
                            struct fft_plan **plan)
{
    if (!(*plan = malloc(sizeof **plan)))
        return error_no_memory();
    struct fft_trial trial = {data, temporary, create, fft_prove};
    struct fft_axes axes = axes_of(&grids[1]);
    struct error *first = NULL;
    for (int attempt = 0; *engines; engines++) {
        if ((*engines)->suits && !(*engines)->suits(clsched_call_device(call), &axes))
            continue;
        char version[16];
        snprintf(version, sizeof version, "%u", (*engines)->version());
        for (int i = 0; i < 2 && !fft_plan_lacks_memory(first); i++) {
            **plan = (struct fft_plan){*engines, grids[i], fft_plain_cells(&grids[i]), .attempt = attempt++};
            if (fft_plan_is_taken(fft_try(call, &trial, version, *plan), &first))
                return NULL;
        }
    }
    return fft_plan_give_up(first, plan);
}

struct error *fft_plan_new(clsched_call *call, const struct fft_request *request, cl_mem data,
                           cl_mem temporary, struct fft_plan **plan)
{
    return fft_plan_from(ENGINES[request->choice], call, request->grids, data, temporary, plan);
}

void fft_plan_free(void *plan)
{
    struct fft_plan *self = plan;
    self->engine->destroy(self->state);
    free(self);
}

const char *fft_plan_engine(const struct fft_plan *plan)
{
    return plan->engine->name;
}

struct error *fft_run(clsched_call *call, const struct fft_plan *plan, enum fft_direction direction,
                      cl_mem data, cl_mem temporary)
{
    return plan->engine->run(call, plan->state, direction, data, temporary);
}
