/* Whether a task can ever fit, which depends on the budgets alone. */
#include "base/text.h"
#include "plan/internal.h"

static bool named_before(const struct task *task, const struct use *use)
{
    for (const struct use *other = task->uses; other < use; other++)
        if (use->buffer && other->buffer == use->buffer)
            return true;
    return false;
}

struct demand {
    size_t total, largest;
};

/* In a space, what can stay in the caller's own memory there does not count. */
static struct demand demand_in(const struct task *task, int space)
{
    struct demand demand = {0};
    TASK_EACH_USE (use, task) {
        if (use->mode == USE_PEEK || named_before(task, use))
            continue;
        if (!use->buffer || !usable_home(task, use->buffer, space))
            demand.total = saturating_add(demand.total, use->size);
        if (use->mode != USE_RESOURCE)
            demand.largest = MAX(demand.largest, use->size);
    }
    return demand;
}

static struct error *over_budget(const struct plan *plan, const struct task *task, size_t need, int space)
{
    size_t budget = plan->spaces[space].budget;
    const char *which = space == SPACE_HOST ? "host" : "device";
    return error_new(
        CLSCHED_NO_MEMORY, "%s needs %s at once, but the %s memory budget allows %s; raise it by at least %s",
        task->name, size_text(need).text, which, size_text(budget).text, size_text(need - budget).text);
}

static bool fits(const struct plan *plan, const struct task *task, int device)
{
    int space = device_space(plan, device);
    struct demand demand = demand_in(task, space);
    return demand.total <= plan->spaces[space].budget &&
           (device == NO_DEVICE || demand.largest <= plan->config.devices[device].largest);
}

static struct error *too_large(const struct plan *plan, const struct task *task, int device)
{
    int space = device_space(plan, device);
    struct demand demand = demand_in(task, space);
    if (demand.total > plan->spaces[space].budget)
        return over_budget(plan, task, demand.total, space);
    return error_new(CLSCHED_NO_MEMORY, "%s needs a buffer of %s, but the device's largest is %s", task->name,
                     size_text(demand.largest).text, size_text(plan->config.devices[device].largest).text);
}

static void narrow_devices(const struct plan *plan, struct task *task)
{
    uint64_t main = 0, reserve = 0;
    for (int d = 0; d < plan->config.device_count; d++)
        if (task_may_use(task, d) && fits(plan, task, d))
            *(plan->config.devices[d].reserve ? &reserve : &main) |= (uint64_t)1 << d;
    if (main || reserve)
        task->devices = main ? main : reserve;
    else
        task->step.error = too_large(plan, task, __builtin_ctzll(task->devices));
}

void task_check_fit(const struct plan *plan, struct task *task)
{
    if (task->step.error)
        return;
    if (task->runner == RUN_ON_DEVICE)
        narrow_devices(plan, task);
    else if (task->runner == RUN_ON_WORKER && !fits(plan, task, NO_DEVICE))
        task->step.error = too_large(plan, task, NO_DEVICE);
    task->footprint = task->step.error ? 0 : demand_in(task, SPACE_DISK).total;
}
