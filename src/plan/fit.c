/* Whether a task can ever fit, which depends on the budgets alone. */
#include "base/text.h"
#include "plan/internal.h"

struct demand {
    size_t total, largest;
    size_t at_home; /* the part of `total` that can stay in the caller's own memory */
};

static bool named_before(const struct task *task, const struct use *use)
{
    for (const struct use *other = task->uses; other < use; other++)
        if (use->buffer && other->buffer == use->buffer)
            return true;
    return false;
}

static struct demand demand_of(const struct task *task)
{
    struct demand demand = {0};
    TASK_EACH_USE (use, task) {
        if (use->mode == USE_PEEK || named_before(task, use))
            continue;
        demand.total = saturating_add(demand.total, use->size);
        if (use->mode != USE_RESOURCE)
            demand.largest = MAX(demand.largest, use->size);
        if (use->buffer && may_use_home(task, use->buffer))
            demand.at_home += use->size;
    }
    return demand;
}

static size_t need_in(const struct demand *demand, int space)
{
    return demand->total - (space == SPACE_HOST ? demand->at_home : 0);
}

static struct error *over_budget(const struct plan *plan, const struct task *task, size_t need, int space)
{
    size_t budget = plan->spaces[space].budget;
    const char *which = space == SPACE_HOST ? "host" : "device";
    return error_new(
        CLSCHED_NO_MEMORY,
        "%s needs %s (%zu bytes) at once, but the %s memory budget allows %s (%zu bytes); raise it",
        task->name, size_text(need).text, need, which, size_text(budget).text, budget);
}

static bool fits(const struct plan *plan, const struct demand *demand, int device)
{
    int space = device_space(plan, device);
    return need_in(demand, space) <= plan->spaces[space].budget &&
           demand->largest <= plan->config.devices[device].largest;
}

static struct error *too_large(const struct plan *plan, const struct task *task, const struct demand *demand)
{
    int device = __builtin_ctzll(task->devices), space = device_space(plan, device);
    if (need_in(demand, space) > plan->spaces[space].budget)
        return over_budget(plan, task, need_in(demand, space), space);
    return error_new(CLSCHED_NO_MEMORY, "%s needs a buffer of %s, but the device's largest is %s", task->name,
                     size_text(demand->largest).text, size_text(plan->config.devices[device].largest).text);
}

static void narrow_devices(const struct plan *plan, struct task *task, const struct demand *demand)
{
    uint64_t main = 0, reserve = 0;
    for (int d = 0; d < plan->config.device_count; d++)
        if (task_may_use(task, d) && fits(plan, demand, d))
            *(plan->config.devices[d].reserve ? &reserve : &main) |= (uint64_t)1 << d;
    if (main || reserve)
        task->devices = main ? main : reserve;
    else
        task->step.error = too_large(plan, task, demand);
}

void task_check_fit(const struct plan *plan, struct task *task)
{
    if (task->step.error)
        return;
    struct demand demand = demand_of(task);
    if (task->runner == RUN_ON_DEVICE)
        narrow_devices(plan, task, &demand);
    else if (task->runner == RUN_ON_WORKER && need_in(&demand, SPACE_HOST) > plan->config.host_budget)
        task->step.error = over_budget(plan, task, need_in(&demand, SPACE_HOST), SPACE_HOST);
    task->footprint = task->step.error ? 0 : demand.total;
}
