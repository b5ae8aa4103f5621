/* Devices, described for people. */
#ifndef RUN_DEVICES_H
#define RUN_DEVICES_H

#include "accounts.h"

#include <stdio.h>

/* Prints a table of the machine's devices. If there is none, the error says what to install. */
struct error *devices_list(void);

/* Why the handle could not start, or NULL. */
struct error *devices_check(clsched *s);

/* Names the devices that ran a task. Over several ranks, those of one name count together. */
void devices_print_used(FILE *out, const struct accounts *accounts);

static inline const char *device_type(const clsched_device_info *device)
{
    return device->gpu ? "gpu" : "cpu";
}

#endif
