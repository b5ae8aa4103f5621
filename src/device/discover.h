/* The machine's OpenCL devices, and the selectors that pick among them. */
#ifndef DEVICE_DISCOVER_H
#define DEVICE_DISCOVER_H

#include "device/status.h"

/* A set of devices is a 64-bit mask. */
enum { MOST_DEVICES = 64 };

struct device_facts {
    clsched_device_info info;
    cl_platform_id platform;
    cl_device_id id;
    char driver[128];
    uint64_t identity; /* the same in every process of a host, whichever devices each can see */
    size_t largest;    /* buffer, in bytes */
    size_t widest[3];  /* work-group, on each axis */
    size_t alignment;  /* of a buffer, in bytes */
    double speed;      /* a rough guess, comparable between devices */
    unsigned variant;  /* devices that differ in this must not share compiled code */
    bool unified;      /* its memory is the host's RAM */
    bool in_place;     /* its kernels can work on host memory directly */
};

/* Fills `devices`, GPUs first and then the preferred CPU device, and returns how many there are. */
int devices_discover(struct device_facts devices[MOST_DEVICES]);

/* PoCL 7 miscompiles the use that VkFFT and clFFT make of local arrays, unless those are volatile. */
bool device_miscompiles_local_arrays(cl_device_id id);

/* Keeps only the devices of the context, and returns how many those are. */
int devices_keep_context(struct device_facts *devices, int count, cl_context context);

/* Sets a bit of `*chosen` for each of `devices` that the selector names. An empty choice is an error. */
struct error *devices_select(const char *selector, const struct device_facts *devices, int count,
                             uint64_t *chosen);

/* Keeps this share of the chosen devices. Gives, for each device, how many shares have it. */
void devices_divide(const struct device_facts *devices, int count, clsched_share share, uint64_t *chosen,
                    int sharers[MOST_DEVICES]);

#endif
