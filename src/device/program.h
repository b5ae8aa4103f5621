/* Programs, built through the disk cache. */
#ifndef DEVICE_PROGRAM_H
#define DEVICE_PROGRAM_H

#include "device/device.h"

struct program {
    cl_program handle;
    char *signatures; /* see device/signature.h; a program made from a binary cannot be asked for them */
};

/* The first device of the same model in the same context. One program serves them all: PoCL aborts when a
 * program is built for one such device and then for another. */
const struct device *program_leader(const struct device *device);

/* The context must be started. A failure's message holds the build log. */
struct error *program_build(const struct device *device, const char *source, const char *options,
                            struct program *program);

void program_destroy(struct program *program);

#endif
