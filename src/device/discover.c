#include "device/discover.h"

#include "base/table.h"
#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define QUERY(device, name, into) clGetDeviceInfo(device, name, sizeof(into), &(into), NULL)

/* How much more a GPU's compute unit does in a cycle than a CPU core. */
static const double GPU_UNIT_SPEED = 20;

static bool is_pocl(const struct device_facts *device)
{
    return strstr(device->info.platform, "Portable Computing Language") != NULL;
}

/* The specification lets a driver keep its own copy of a CL_MEM_USE_HOST_PTR buffer. PoCL's and Intel's CPU
 * drivers do not, if the memory is aligned. Any other CPU device is treated as having memory of its own. */
static bool works_in_place(const struct device_facts *device)
{
    return !device->info.gpu && (is_pocl(device) || strstr(device->info.platform, "Intel"));
}

bool device_miscompiles_local_arrays(cl_device_id id)
{
    char version[1024] = "", driver[1024] = "";
    QUERY(id, CL_DEVICE_VERSION, version);
    QUERY(id, CL_DRIVER_VERSION, driver);
    return strstr(version, "PoCL") && strtol(driver, NULL, 10) >= 7;
}

static void copy_text(char *to, size_t size, const char *from)
{
    to[0] = '\0';
    strncat(to, from + strspn(from, " "), size - 1);
}

/* From cl_khr_device_uuid, cl_khr_pci_bus_info and cl_amd_device_attribute_query. A driver refuses those that
 * it does not know. */
static uint64_t identify(cl_device_id id, const char *name)
{
    enum { UUID_KHR = 0x106A, PCI_BUS_INFO_KHR = 0x410F, TOPOLOGY_AMD = 0x4037 };
    struct {
        cl_uchar uuid[16];
        cl_uint pci[4], topology[6];
    } place = {0};
    QUERY(id, UUID_KHR, place.uuid);
    QUERY(id, PCI_BUS_INFO_KHR, place.pci);
    QUERY(id, TOPOLOGY_AMD, place.topology);
    return hash_bytes(&place, sizeof place) ^ hash_bytes(name, strlen(name));
}

static bool describe(cl_platform_id platform, cl_device_id id, struct device_facts *device)
{
    char name[1024] = "", platform_name[1024] = "", driver[1024] = "";
    cl_device_type type = 0;
    cl_ulong memory = 0, largest = 0;
    cl_uint alignment_bits = 0, units = 1, megahertz = 0;
    cl_bool available = CL_FALSE, unified = CL_FALSE;
    cl_device_fp_config doubles = 0;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
    QUERY(id, CL_DEVICE_NAME, name);
    QUERY(id, CL_DRIVER_VERSION, driver);
    QUERY(id, CL_DEVICE_TYPE, type);
    QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    QUERY(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits);
    QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz);
    QUERY(id, CL_DEVICE_AVAILABLE, available);
    QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    QUERY(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    bool gpu = type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR);
    *device =
        (struct device_facts){.info = {.gpu = gpu, .fp64 = doubles != 0, .memory = memory},
                              .platform = platform,
                              .id = id,
                              .identity = identify(id, name),
                              .largest = largest,
                              .alignment = MAX(alignment_bits / 8, 1),
                              .speed = MAX(units, 1) * MAX(megahertz, 1000.0) * (gpu ? GPU_UNIT_SPEED : 1),
                              .unified = unified || !gpu};
    copy_text(device->info.name, sizeof device->info.name, name);
    copy_text(device->info.platform, sizeof device->info.platform, platform_name);
    copy_text(device->driver, sizeof device->driver, driver);
    size_t widest[16] = {0};
    QUERY(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, widest);
    memcpy(device->widest, widest, sizeof device->widest);
    device->in_place = works_in_place(device);
    return available && memory && largest;
}

static int rank(const struct device_facts *device)
{
    return device->info.gpu ? 0 : is_pocl(device) ? 1 : 2;
}

/* Loaders list platforms with no devices, one platform twice, and PoCL before a GPU. */
static int add_platform(cl_platform_id platform, struct device_facts *devices, int count)
{
    cl_device_id ids[MOST_DEVICES];
    cl_uint found = 0;
    for (int i = 0; i < count; i++)
        if (devices[i].platform == platform)
            return count;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &found) != CL_SUCCESS)
        return count;
    for (cl_uint i = 0; i < found && i < MOST_DEVICES && count < MOST_DEVICES; i++) {
        struct device_facts device;
        if (!describe(platform, ids[i], &device))
            continue;
        /* PoCL aborts if two devices run the same code at once on grids of different widths. */
        device.variant = is_pocl(&device) ? i : 0;
        int at = count++;
        for (; at > 0 && rank(&devices[at - 1]) > rank(&device); at--)
            devices[at] = devices[at - 1];
        devices[at] = device;
    }
    return count;
}

/* A CPU's driver runs kernels on threads of the default stack size, which is what `ulimit -s` says, or only
 * 2 MiB where that is unlimited. The FFTs need more. */
static void widen_stacks(void)
{
    pthread_attr_t usual;
    size_t bytes = 0;
    if (pthread_getattr_default_np(&usual) != 0)
        return;
    pthread_attr_getstacksize(&usual, &bytes);
    if (bytes < 8 * MIB && pthread_attr_setstacksize(&usual, 8 * MIB) == 0)
        pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
}

int devices_discover(struct device_facts devices[MOST_DEVICES])
{
    /* PoCL 3.1 reports no devices to a thread that asks while another one is starting it. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint found = 0;
    int count = 0;
    pthread_mutex_lock(&one_at_a_time);
    widen_stacks();
    if (clGetPlatformIDs(MOST_DEVICES, platforms, &found) == CL_SUCCESS)
        for (cl_uint i = 0; i < found && i < MOST_DEVICES; i++)
            count = add_platform(platforms[i], devices, count);
    pthread_mutex_unlock(&one_at_a_time);
    for (int i = 0; i < count; i++)
        devices[i].info.index = i;
    return count;
}

int devices_keep_context(struct device_facts *devices, int count, cl_context context)
{
    cl_device_id ids[MOST_DEVICES] = {0};
    int kept = 0;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL);
    for (int i = 0; i < count; i++) {
        int at = 0;
        while (at < MOST_DEVICES && ids[at] != devices[i].id)
            at++;
        if (at < MOST_DEVICES)
            devices[kept++] = devices[i];
    }
    return kept;
}

static struct error *select_indices(const char *selector, const struct device_facts *devices, int count,
                                    uint64_t *chosen)
{
    for (const char *next = selector;; next++) {
        char *end;
        long index = strtol(next, &end, 10);
        bool is_number = end != next;
        next = end + strspn(end, " ");
        if (!is_number || (*next && *next != ','))
            return error_new(CLSCHED_INVALID,
                             "'%s' is not a device selector; use auto, gpu, cpu, all, or indices such as 0,2",
                             selector);
        int i = 0;
        while (i < count && devices[i].info.index != index)
            i++;
        if (i == count)
            return error_new(CLSCHED_NO_DEVICE,
                             "device %ld is not available; clsched-run --list-devices shows the indices",
                             index);
        *chosen |= (uint64_t)1 << i;
        if (!*next)
            return NULL;
    }
}

struct error *devices_select(const char *selector, const struct device_facts *devices, int count,
                             uint64_t *chosen)
{
    if (count == 0)
        return error_new(
            CLSCHED_NO_DEVICE,
            "no OpenCL device was found; install your GPU's OpenCL driver, or PoCL to run on the "
            "CPU (on Debian and Ubuntu: apt install pocl-opencl-icd)");
    uint64_t gpus = 0, cpus = 0, fp64 = 0;
    for (int i = 0; i < count; i++) {
        *(devices[i].info.gpu ? &gpus : &cpus) |= (uint64_t)1 << i;
        fp64 |= (uint64_t)devices[i].info.fp64 << i;
    }
    const struct {
        const char *name;
        uint64_t devices;
    } sets[] = {
        {"auto", gpus | (cpus & -cpus)}, {"all", gpus | cpus}, {"gpu", gpus}, {"cpu", cpus}, {"fp64", fp64}};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (strcasecmp(selector, sets[i].name) != 0)
            continue;
        *chosen = sets[i].devices;
        return *chosen ? NULL
                       : error_new(CLSCHED_NO_DEVICE,
                                   "no %s device is available; is its OpenCL driver installed? clsched-run "
                                   "--list-devices shows what there is",
                                   sets[i].name);
    }
    *chosen = 0;
    return select_indices(selector, devices, count, chosen);
}

/* Beside GPUs, every share keeps the CPU devices. */
void devices_divide(const struct device_facts *devices, int count, clsched_share share, uint64_t *chosen,
                    int sharers[MOST_DEVICES])
{
    int shares = MAX(share.count, 1), gpus = 0, dealt = 0;
    for (int i = 0; i < count; i++)
        gpus += *chosen >> i & 1 && devices[i].info.gpu;
    int all = gpus ? gpus : __builtin_popcountll(*chosen), piles = MIN(all, shares);
    for (int i = 0; i < count; i++) {
        sharers[i] = shares;
        if (!(*chosen >> i & 1) || (gpus && !devices[i].info.gpu))
            continue;
        int pile = dealt++ % piles;
        sharers[i] = shares / piles + (pile < shares % piles);
        if (pile != share.index % piles)
            *chosen &= ~((uint64_t)1 << i);
    }
}
