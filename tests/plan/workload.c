#include "plan/workload.h"

#include <stdlib.h>

struct machine machine_with_gpus(int count, int workers)
{
    struct machine machine = {.config = {.workers = workers, .device_count = count, .host_budget = 64 * GIB},
                              .rate = 25e9,
                              .jitter = 20e-6};
    for (int d = 0; d < count; d++)
        machine.config.devices[d] = (struct plan_device){.budget = 64 * GIB, .largest = 16 * GIB, .speed = 1};
    return machine;
}

struct item *workload_run(struct machine *machine, const struct workload *workload)
{
    struct item *items = calloc((size_t)workload->items, sizeof *items);
    if (!items)
        abort();
    for (int i = 0; i < workload->items; i++) {
        if (workload->ahead && i >= workload->ahead)
            while (!items[i - workload->ahead].write.ended)
                machine_run(machine, machine->unended - 1);
        struct buffer *raw = plan_buffer_new(workload->bytes, NULL),
                      *result = plan_buffer_new(workload->bytes, NULL);
        struct item *item = &items[i];
        item->read.seconds = workload->read;
        item->compute.seconds = workload->compute;
        item->write.seconds = workload->write;
        item->compute.task.runner = RUN_ON_DEVICE;
        sim_use(&item->read, USE_OUT, raw, workload->bytes);
        sim_use(&item->compute, USE_IN, raw, workload->bytes);
        sim_use(&item->compute, USE_OUT, result, workload->bytes);
        sim_use(&item->write, USE_IN, result, workload->bytes);
        if (workload->adjust)
            workload->adjust(machine, item, i);
        machine_submit(machine, &item->read, NULL);
        machine_submit(machine, &item->compute, NULL);
        plan_buffer_release(machine->plan, raw);
        machine_submit(machine, &item->write, NULL);
        plan_buffer_release(machine->plan, result);
    }
    machine_run(machine, 0);
    return items;
}
