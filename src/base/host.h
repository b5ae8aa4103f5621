/* What this process may use of the machine, within its affinity mask and cgroup limits. */
#ifndef BASE_HOST_H
#define BASE_HOST_H

#include <stddef.h>

int host_cores(void);
size_t host_memory(void);

static inline size_t host_default_budget(void)
{
    return host_memory() / 2;
}

/* The lowest memory limit on the way from the process's cgroup up to the root, or SIZE_MAX. `membership`
 * is a file in the form of /proc/self/cgroup, and `mount` a folder in the form of /sys/fs/cgroup. */
size_t cgroup_memory_limit(const char *membership, const char *mount);

#endif
