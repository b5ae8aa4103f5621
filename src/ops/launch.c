#include "ops/launch.h"

#include "base/util.h"

/* One shape for all launches, since PoCL compiles a kernel again for each. */
enum { GROUP_X = 64, GROUP_Y = 4 };

struct error *kernels_build(struct kernels *kernels, clsched_call *call, const char *source,
                            const char *options, const char *const *names)
{
    *kernels = (struct kernels){0};
    cl_program program = clsched_call_program(call, source, options);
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

struct error *launch(clsched_call *call, cl_kernel kernel, const size_t range[3],
                     const struct launch_arg *args)
{
    size_t most = 1;
    struct error *error = CL_CALL(clGetKernelWorkGroupInfo, kernel, clsched_call_device(call),
                                  CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    for (cl_uint i = 0; args[i].size && !error; i++)
        error = CL_CALL(clSetKernelArg, kernel, i, args[i].size, args[i].value);
    if (error)
        return error;
    size_t local[] = {MIN(most, GROUP_X), most >= GROUP_X * GROUP_Y && range[1] > 1 ? GROUP_Y : 1, 1};
    size_t global[] = {round_up(range[0], local[0]), round_up(range[1], local[1]), range[2]};
    return CL_CALL(clEnqueueNDRangeKernel, clsched_call_queue(call), kernel, 3, NULL, global, local, 0, NULL,
                   NULL);
}

struct error *mem_create(clsched_call *call, size_t size, cl_mem *mem)
{
    cl_int status;
    *mem = clCreateBuffer(clsched_call_context(call), CL_MEM_READ_WRITE, size, NULL, &status);
    return cl_check(status, "clCreateBuffer");
}

struct error *mem_read(clsched_call *call, cl_mem mem, size_t offset, size_t size, void *to)
{
    return CL_CALL(clEnqueueReadBuffer, clsched_call_queue(call), mem, CL_TRUE, offset, size, to, 0, NULL,
                   NULL);
}
