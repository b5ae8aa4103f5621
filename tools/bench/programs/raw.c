#include "raw.h"

#include "harness.h"

#include <string.h>
#include <sys/mman.h>

void must(struct error *error)
{
    if (error)
        die("%s", error->message);
}

const struct device_facts *tested_device(void)
{
    static struct device_facts devices[MOST_DEVICES];
    uint64_t chosen;
    if (!devices[0].id)
        must(devices_select("auto", devices, devices_discover(devices), &chosen));
    return &devices[0];
}

void raw_open(struct raw *raw, const char *source, const char *name)
{
    context_init(&raw->context, NULL, false);
    context_add(&raw->context, &raw->device, tested_device());
    must(context_start(&raw->context));
    report_text("device", tested_device()->info.name);

    cl_int status;
    cl_program program = clCreateProgramWithSource(raw->context.handle, 1, &source, NULL, &status);
    must(cl_check(status, "clCreateProgramWithSource"));
    MUST_CL(clBuildProgram, program, 0, NULL, "", NULL, NULL);
    raw->kernel = clCreateKernel(program, name, &status);
    must(cl_check(status, "clCreateKernel"));
    clReleaseProgram(program);
}

void raw_close(struct raw *raw)
{
    clReleaseKernel(raw->kernel);
    context_destroy(&raw->context);
}

cl_mem raw_buffer(struct raw *raw, size_t bytes)
{
    cl_int status;
    cl_mem mem = clCreateBuffer(raw->context.handle, CL_MEM_READ_WRITE, bytes, NULL, &status);
    must(cl_check(status, "clCreateBuffer"));
    /* Drivers allocate at first use, which must not fall into a timed run. */
    MUST_CL(clEnqueueFillBuffer, raw->device.queues[COMPUTE_QUEUE], mem, &(cl_uint){0}, sizeof(cl_uint), 0,
            bytes, 0, NULL, NULL);
    raw_finish(raw);
    return mem;
}

/* The same kind as clsched's, on huge pages. */
struct pinned raw_pinned(const struct device *device, size_t bytes)
{
    struct pinned pinned;
    void *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED)
        die("out of memory");
    madvise(host, bytes, MADV_HUGEPAGE);
    memset(host, 0, bytes);
    must(pinned_create(device, host, bytes, &pinned));
    return pinned;
}

size_t raw_group(size_t items)
{
    size_t group = 256;
    while (group && items % group)
        group -= 32;
    return group ? group : 1;
}

void raw_launch(struct raw *raw, cl_mem mem, size_t items, cl_event after, cl_event *done)
{
    MUST_CL(clSetKernelArg, raw->kernel, 0, sizeof mem, &mem);
    MUST_CL(clEnqueueNDRangeKernel, raw->device.queues[COMPUTE_QUEUE], raw->kernel, 1, NULL, &items,
            &(size_t){raw_group(items)}, after != NULL, after ? &after : NULL, done);
}

void raw_write(struct raw *raw, cl_mem mem, size_t bytes, const void *from)
{
    MUST_CL(clEnqueueWriteBuffer, raw->device.queues[COMPUTE_QUEUE], mem, CL_FALSE, 0, bytes, from, 0, NULL,
            NULL);
}

void raw_read(struct raw *raw, cl_mem mem, size_t bytes, void *to)
{
    MUST_CL(clEnqueueReadBuffer, raw->device.queues[COMPUTE_QUEUE], mem, CL_TRUE, 0, bytes, to, 0, NULL,
            NULL);
}

void raw_finish(struct raw *raw)
{
    MUST_CL(clFinish, raw->device.queues[COMPUTE_QUEUE]);
}
