/* The work-group size for a kernel whose caller leaves it open. NVIDIA's driver takes 6 microseconds to
 * choose one, at every launch, which is longer than the launch. */
#ifndef DEVICE_GROUP_H
#define DEVICE_GROUP_H

#include "device/discover.h"

/* The last choice for one cl_kernel. It starts zeroed. */
struct group_choice {
    size_t most, required[3];
    size_t global[3], local[3];
};

/* `global` has 0 for an absent axis. NULL leaves the choice to the driver. */
const size_t *group_choose(struct group_choice *choice, const struct device_facts *device, cl_kernel kernel,
                           const size_t global[3]);

#endif
