/* How the ranks of one host divide it. A launcher may have given each cores or GPUs of its own, so those are
 * divided only among the ranks that have the same ones. */
#include "ranks.h"

#include "base/host.h"
#include "base/table.h"
#include "base/util.h"
#include "device/discover.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

struct holdings {
    uint64_t cores, devices; /* hashes */
};

void host_undo_default_binding(void)
{
    cpu_set_t launchers;
    if (getenv("OMPI_MCA_orte_bound_at_launch") && !getenv("OMPI_MCA_hwloc_base_binding_policy") &&
        !getenv("OMPI_MCA_rmaps_base_mapping_policy") &&
        sched_getaffinity(getppid(), sizeof launchers, &launchers) == 0)
        sched_setaffinity(0, sizeof launchers, &launchers);
}

static struct holdings own_holdings(void)
{
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    struct device_facts devices[MOST_DEVICES];
    uint64_t identities[MOST_DEVICES];
    int count = devices_discover(devices);
    for (int i = 0; i < count; i++)
        identities[i] = devices[i].identity;
    return (struct holdings){hash_bytes(&cores, sizeof cores),
                             hash_bytes(identities, (size_t)count * sizeof *identities)};
}

struct host_share host_divide(const struct ranks *ranks)
{
    struct host_share share = {.ranks = 1};
    if (!ranks->gather_on_host)
        return share;
    clsched_share place;
    struct holdings own = own_holdings();
    struct holdings *all = (void *)ranks->gather_on_host(&own, sizeof own, &place).at;
    int on_same_cores = 0;
    for (int i = 0; i < place.count; i++) {
        on_same_cores += all[i].cores == own.cores;
        share.devices.count += all[i].devices == own.devices;
        share.devices.index += all[i].devices == own.devices && i < place.index;
    }
    free(all);
    share.ranks = place.count;
    share.workers = MAX(host_cores() / MAX(on_same_cores, 1), 2);
    return share;
}

void host_share_apply(const struct host_share *share, clsched_options *options)
{
    options->device_share = share->devices;
    if (!options->workers && !getenv("CLSCHED_WORKERS"))
        options->workers = share->workers;
    options->host_memory =
        divide_up(options->host_memory ? options->host_memory : host_default_budget(), (size_t)share->ranks);
}
