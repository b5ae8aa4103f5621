/* Plain OpenCL on the device under test: the first GPU, else the preferred CPU device. Any failure ends the
 * process. */
#ifndef BENCH_RAW_H
#define BENCH_RAW_H

#include "device/device.h"

enum { UPLOAD_QUEUE, COMPUTE_QUEUE, READBACK_QUEUE };

struct raw {
    struct context context;
    struct device device;
    cl_kernel kernel;
};

void must(struct error *error);
#define MUST_CL(function, ...) must(CL_CALL(function, __VA_ARGS__))

const struct device_facts *tested_device(void);

/* Makes the context, the queues and one kernel, and reports the device's name. */
void raw_open(struct raw *raw, const char *source, const char *name);
void raw_close(struct raw *raw);

cl_mem raw_buffer(struct raw *raw, size_t bytes);
struct pinned raw_pinned(const struct device *device, size_t bytes);

/* Enqueues the kernel over `items`, with `mem` as its first argument. Either event may be NULL. */
void raw_launch(struct raw *raw, cl_mem mem, size_t items, cl_event after, cl_event *done);

/* Both use the compute queue. Only the read blocks. */
void raw_write(struct raw *raw, cl_mem mem, size_t bytes, const void *from);
void raw_read(struct raw *raw, cl_mem mem, size_t bytes, void *to);

void raw_finish(struct raw *raw);

/* The work-group size that every side uses. NVIDIA's driver is slow to choose one itself. */
size_t raw_group(size_t items);

#endif
