/* The plan's beginning and end. */
#include "plan/internal.h"

#include <stdlib.h>

/* Until a transfer has been timed. */
static const double FIRST_RATE = 10e9;

struct plan *plan_new(const struct plan_config *config, struct plan_output *output)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->config = *config;
    plan->output = output;
    plan->queue_count = READY_FOR_SLOT + config->device_count + 4 + SPACE_DEVICE + config->device_count;
    plan->queues = calloc((size_t)plan->queue_count, sizeof *plan->queues);
    if (!plan->queues) {
        free(plan);
        return NULL;
    }
    plan->spaces[SPACE_HOST].budget = config->host_budget;
    plan->spaces[SPACE_HOME].budget = plan->spaces[SPACE_DISK].budget = SIZE_MAX;
    for (int d = 0; d < config->device_count; d++) {
        const struct plan_device *device = &config->devices[d];
        plan->spaces[SPACE_DEVICE + d].budget = device->budget;
        plan->states[d] = (struct device_state){device->budget, device->reserve};
        plan->loads[d].rate = FIRST_RATE;
        plan->main_devices += !device->reserve;
    }
    plan->reach = 2 * plan->main_devices;
    return plan;
}

void plan_free(struct plan *plan)
{
    for (int d = 0; d < plan->config.device_count; d++) {
        while (plan->loads[d].tools.last)
            resource_drop(plan, CONTAINER_OF(plan->loads[d].tools.last, struct block, tool_link));
        error_release(plan->states[d].cause);
    }
    for (int space = 0; space < SPACE_DEVICE + plan->config.device_count; space++)
        pool_empty(plan, space);
    LIST_EACH (version, &plan->spare_versions, struct version, backlog_link)
        free(version);
    table_clear(&plan->estimates, free);
    error_release(plan->eviction_error);
    free(plan->suspects.at);
    free(plan->queues);
    free(plan);
}

uint64_t plan_last_serial(const struct plan *plan)
{
    return plan->serial;
}

bool plan_is_quiet(const struct plan *plan)
{
    return !plan->active;
}

bool plan_is_saturated(const struct plan *plan)
{
    int queued_up = 0;
    for (int d = 0; d < plan->config.device_count; d++)
        queued_up += plan->loads[d].tasks > 1;
    return plan->ready_count > plan->queues[READY_EARLY].count || plan->behind_in_lanes ||
           plan->host_load >= plan->config.workers || queued_up >= MAX(plan->main_devices, 1);
}

struct space_totals plan_totals(const struct plan *plan, int space)
{
    struct space_totals totals = plan->spaces[space].totals;
    totals.used = plan->spaces[space].used;
    return totals;
}
