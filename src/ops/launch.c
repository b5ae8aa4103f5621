#include "ops/launch.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One shape for all launches, since PoCL compiles a kernel again for each. */
enum { GROUP_X = 64, GROUP_Y = 4 };

static char *joined(const char *const *parts)
{
    size_t size = 1;
    for (int i = 0; parts[i]; i++)
        size += strlen(parts[i]);
    char *text = calloc(1, size), *end = text;
    for (int i = 0; text && parts[i]; i++)
        end = stpcpy(end, parts[i]);
    return text;
}

struct error *kernels_build(struct kernels *kernels, clsched_call *call, const char *const *sources,
                            const char *options, const char *const *names)
{
    *kernels = (struct kernels){0};
    char *source = joined(sources);
    if (!source)
        return error_no_memory();
    cl_program program = clsched_call_program(call, source, options);
    free(source);
    if (!program)
        return error_new(CLSCHED_DRIVER, "%s", clsched_call_error(call));
    cl_int status = CL_SUCCESS;
    for (int i = 0; names[i] && status == CL_SUCCESS; i++)
        kernels->at[i] = clCreateKernel(program, names[i], &status);
    clReleaseProgram(program);
    return cl_check(status, "clCreateKernel");
}

void kernels_release(struct kernels *kernels)
{
    for (int i = 0; i < MOST_KERNELS && kernels->at[i]; i++)
        clReleaseKernel(kernels->at[i]);
}

int kernels_make(clsched_call *call, const char *const *sources, enum dtype pixel, const char *options,
                 const char *const *names, void **state)
{
    char all[128];
    snprintf(all, sizeof all, "-D PIXEL=%s%s %s", DTYPES[pixel].opencl,
             pixel == DTYPE_FLOAT64 ? " -D FP64" : "", options);
    *state = malloc(sizeof(struct kernels));
    struct error *error = *state ? kernels_build(*state, call, sources, all, names) : error_no_memory();
    if (error && *state)
        kernels_free(*state);
    return error_to_call(call, error);
}

void kernels_free(void *state)
{
    kernels_release(state);
    free(state);
}

struct error *launch_exactly(clsched_call *call, cl_kernel kernel, const size_t global[3],
                             const size_t local[3], const struct launch_arg *args)
{
    struct error *error = NULL;
    for (cl_uint i = 0; args[i].size && !error; i++)
        error = CL_CALL(clSetKernelArg, kernel, i, args[i].size, args[i].value);
    return error ? error
                 : CL_CALL(clEnqueueNDRangeKernel, clsched_call_queue(call), kernel, 3, NULL, global, local,
                           0, NULL, NULL);
}

struct error *launch(clsched_call *call, cl_kernel kernel, const size_t range[3],
                     const struct launch_arg *args)
{
    size_t most = 1;
    struct error *error = CL_CALL(clGetKernelWorkGroupInfo, kernel, clsched_call_device(call),
                                  CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    size_t local[] = {MIN(most, GROUP_X), most >= GROUP_X * GROUP_Y && range[1] > 1 ? GROUP_Y : 1, 1};
    size_t global[] = {round_up(range[0], local[0]), round_up(range[1], local[1]), range[2]};
    return error ? error : launch_exactly(call, kernel, global, local, args);
}

struct error *mem_from(clsched_call *call, const void *contents, size_t size, cl_mem *mem)
{
    cl_int status;
    *mem =
        clCreateBuffer(clsched_call_context(call), CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0),
                       size, (void *)contents, &status);
    return cl_check_allocation(status, "clCreateBuffer");
}

struct error *mem_create(clsched_call *call, size_t size, cl_mem *mem)
{
    return mem_from(call, NULL, size, mem);
}

void mem_release(cl_mem mem)
{
    if (mem)
        clReleaseMemObject(mem);
}

struct error *mem_read(clsched_call *call, cl_mem mem, size_t offset, size_t size, void *to)
{
    return CL_CALL(clEnqueueReadBuffer, clsched_call_queue(call), mem, CL_TRUE, offset, size, to, 0, NULL,
                   NULL);
}
