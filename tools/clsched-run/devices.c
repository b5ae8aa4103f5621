#include "devices.h"

#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_DEVICES = 256 };

struct error *devices_check(clsched *s)
{
    if (!s)
        return error_no_memory();
    return clsched_get_stats(s).devices ? NULL : error_new(CLSCHED_NO_DEVICE, "%s", clsched_error(s));
}

struct error *devices_list(void)
{
    static clsched_device_info devices[MOST_DEVICES];
    int count = clsched_list_devices(devices, MOST_DEVICES);
    if (count <= 0) {
        clsched *s = clsched_open(CLSCHED_OPTIONS(.devices = "all"));
        struct error *error = devices_check(s);
        clsched_close(s);
        return error;
    }
    count = MIN(count, MOST_DEVICES);
    int name_width = 4, platform_width = 8;
    for (int i = 0; i < count; i++) {
        name_width = MAX(name_width, (int)strlen(devices[i].name));
        platform_width = MAX(platform_width, (int)strlen(devices[i].platform));
    }
    printf("index  %-*s  %-*s  type  memory\n", name_width, "name", platform_width, "platform");
    for (const clsched_device_info *device = devices; device < devices + count; device++)
        printf("%-5d  %-*s  %-*s  %-4s  %s\n", device->index, name_width, device->name, platform_width,
               device->platform, device_type(device), size_text(device->memory).text);
    return NULL;
}

/* 0 if an earlier device stands for this one. */
static uint64_t tasks_to_show(const struct accounts *accounts, const struct device_account *device)
{
    uint64_t tasks = 0;
    VEC_EACH (other, &accounts->devices) {
        if (other != device &&
            (accounts->ranks.count == 1 || strcmp(other->stats.info.name, device->stats.info.name) != 0))
            continue;
        if (other < device)
            return 0;
        tasks += other->stats.tasks;
    }
    return tasks;
}

void devices_print_used(FILE *out, const struct accounts *accounts)
{
    int used = 0;
    VEC_EACH (device, &accounts->devices) {
        const clsched_device_info *info = &device->stats.info;
        uint64_t tasks = tasks_to_show(accounts, device);
        if (tasks)
            fprintf(out, "%s%s (%s, %" PRIu64 " task%s)", used++ ? ", " : "", info->name, device_type(info),
                    tasks, tasks == 1 ? "" : "s");
    }
    if (!used)
        fputs("the host alone", out);
    if (accounts->ranks.count > 1)
        fprintf(out, ", by %zu ranks", accounts->ranks.count);
}
