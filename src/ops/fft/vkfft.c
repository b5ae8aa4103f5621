/* VkFFT, which is a header. A few of its calls are redirected, so that its kernels go through our disk cache
 * and it neither prints nor changes the application's locale. */
#include "base/text.h"
#include "device/discover.h"
#include "ops/fft/engine.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local clsched_call *planning;

/* VkFFT's own errors do not say that the device is out of memory. */
static _Thread_local bool is_full;

static cl_int noted(cl_int status)
{
    is_full |= status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return status;
}

static cl_program build_program(const char *const *source, cl_int *status)
{
    bool needs_care = device_miscompiles_local_arrays(clsched_call_device(planning));
    char *text = text_format("%s%s", needs_care ? "#define __local volatile __local\n" : "", *source);
    cl_program program = text ? clsched_call_program(planning, text, "") : NULL;
    free(text);
    *status = program ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
    return program;
}

/* VkFFT 1.3 leaves the locale alone. */
__attribute__((unused)) static char *keep_locale(void)
{
    return "C";
}

#define clCreateProgramWithSource(context, count, source, length, status)                                    \
    ((void)(length), build_program(source, status))
#define clBuildProgram(...) CL_SUCCESS
#define clEnqueueNDRangeKernel(...) noted(clEnqueueNDRangeKernel(__VA_ARGS__))
#define setlocale(category, name) keep_locale()
#define printf(...) ((void)0)
#define VKFFT_BACKEND 3
#include <vkFFT.h>

/* VkFFT keeps pointers to all of these. */
struct plan {
    VkFFTApplication application;
    cl_device_id device;
    cl_context context;
    cl_mem data, temporary;
    uint64_t bytes, temporary_bytes;
};

static unsigned vkfft_version(void)
{
    return (unsigned)VkFFTGetVersion();
}

static struct error *check(VkFFTResult result)
{
    int status = is_full || result == VKFFT_ERROR_FAILED_TO_ALLOCATE ? DEVICE_IS_FULL : CLSCHED_DRIVER;
    is_full = false;
    return result == VKFFT_SUCCESS ? NULL : error_new(status, "VkFFT error %d", (int)result);
}

static struct error *vkfft_create(clsched_call *call, const struct fft_axes *axes, size_t bytes, void **state)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return error_no_memory();
    plan->device = clsched_call_device(call);
    plan->context = clsched_call_context(call);
    plan->bytes = bytes;
    /* VkFFT 1.3 asks for room for whole complex rows, but uses the temporary buffer only on an axis that it
     * splits. Unless that is x, the rows are halved by then. */
    plan->temporary_bytes = 2 * bytes;
    VkFFTConfiguration configuration = {.FFTdim = (uint64_t)axes->count,
                                        .size = {axes->n[0], axes->n[1], axes->n[2]},
                                        .performR2C = !axes->is_complex,
                                        .useLUT = 1, /* more exact than a GPU's own sine */
                                        .device = &plan->device,
                                        .context = &plan->context,
                                        .buffer = &plan->data,
                                        .bufferSize = &plan->bytes,
                                        .userTempBuffer = !axes->is_complex && axes->n[0] <= LONG_AXIS,
                                        .tempBuffer = &plan->temporary,
                                        .tempBufferSize = &plan->temporary_bytes};
    planning = call;
    locale_t previous = uselocale(text_locale());
    struct error *error = check(initializeVkFFT(&plan->application, configuration));
    uselocale(previous);
    if (error)
        free(plan);
    else
        *state = plan;
    return error;
}

static struct error *vkfft_run(clsched_call *call, void *state, enum fft_direction direction, cl_mem data,
                               cl_mem temporary)
{
    struct plan *plan = state;
    cl_command_queue queue = clsched_call_queue(call);
    plan->data = data;
    plan->temporary = temporary;
    VkFFTLaunchParams launch = {.commandQueue = &queue};
    return check(VkFFTAppend(&plan->application, direction == FFT_FORWARD ? -1 : 1, &launch));
}

static void vkfft_destroy(void *state)
{
    deleteVkFFT(&((struct plan *)state)->application);
    free(state);
}

const struct fft_engine VKFFT_ENGINE = {"vkfft", vkfft_version, vkfft_create, vkfft_run, vkfft_destroy};
