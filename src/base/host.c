#include "base/host.h"

#include "base/text.h"
#include "base/util.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int host_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Shortens `group` as it climbs. A file that is absent or says "max" sets no limit. */
static size_t lowest_limit(const char *mount, const char *controller, char *group, const char *name)
{
    size_t lowest = SIZE_MAX;
    for (;;) {
        char *path = text_format("%s%s%s/%s", mount, controller, group, name);
        FILE *file = path ? fopen(path, "re") : NULL;
        size_t limit;
        if (file && fscanf(file, "%zu", &limit) == 1)
            lowest = MIN(lowest, limit);
        if (file)
            fclose(file);
        free(path);
        char *slash = strrchr(group, '/');
        if (!slash)
            return lowest;
        *slash = '\0';
    }
}

size_t cgroup_memory_limit(const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t lowest = SIZE_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        size_t limit = SIZE_MAX;
        if (strncmp(line, "0::", 3) == 0)
            limit = lowest_limit(mount, "", line + 3, "memory.max");
        else if (version_1)
            limit = lowest_limit(mount, "/memory", version_1 + strlen(":memory:"), "memory.limit_in_bytes");
        lowest = MIN(lowest, limit);
    }
    fclose(file);
    return lowest;
}

size_t host_memory(void)
{
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t limit = cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(installed, limit);
}
