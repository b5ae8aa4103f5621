/* Placement: a task goes to the device on which it would finish first. */
#include "plan/internal.h"

enum { MOST_TASKS_ON_A_DEVICE = 256 };

/* Short tasks are queued until they add up to this, so that the device outlasts a late host. */
static const double QUEUED_SECONDS = 1e-3;

/* For passing anything from one device to another, however small. */
static const double HANDOVER_SECONDS = 30e-6;

/* An admitted task cannot be taken back, so a device gets one at a time while it may yet turn out slow. */
static bool is_on_trial(const struct plan *plan, const struct task *task, int device)
{
    if (estimate_samples(task, device) >= TRUSTED_SAMPLES)
        return false;
    for (int d = 0; d < plan->config.device_count; d++)
        if (d != device && task_may_use(task, d) &&
            estimate_seconds(plan, task, d) < 4 * estimate_seconds(plan, task, device))
            return true;
    return false;
}

/* One task runs and one is ready behind it. With memory of its own, a third gets its inputs meanwhile. */
bool place_has_slot(const struct plan *plan, const struct task *task, int device)
{
    const struct device_load *load = &plan->loads[device];
    if (load->tasks && is_on_trial(plan, task, device))
        return false;
    return load->tasks < (plan->config.devices[device].in_host ? 2 : 3) ||
           (load->seconds < QUEUED_SECONDS && load->tasks < MOST_TASKS_ON_A_DEVICE);
}

static double transfer_seconds(const struct plan *plan, const struct version *version, int device)
{
    int space = device_space(plan, device);
    const struct block *copy = version_nearest_copy(version, space);
    if (!copy || copy->space == space || (copy->space == SPACE_HOME && space == SPACE_HOST))
        return 0;
    double bytes = (double)version->buffer->size, seconds = HANDOVER_SECONDS;
    if (space != SPACE_HOST)
        seconds += bytes / plan->loads[device].rate;
    if (copy->space >= SPACE_DEVICE)
        seconds += bytes / plan->loads[copy->space - SPACE_DEVICE].rate;
    return seconds;
}

/* Seconds from now. The ready tasks that wait for the device are taken to be like this one. */
static double finish_time(const struct plan *plan, const struct task *task, int device)
{
    const struct ready_queue *queue = &plan->queues[READY_FOR_SLOT + device];
    int ahead = task->queue != queue                 ? queue->count
                : place_has_slot(plan, task, device) ? 0
                                                     : queue->count - 1;
    double run = estimate_seconds(plan, task, device), written = 0, transfers = 0, setup = 0;
    TASK_EACH_USE (use, task) {
        /* A resource serves many tasks, so this one bears only a part of making it. */
        if (use->mode == USE_RESOURCE && !tool_find(plan, device, use))
            setup = run / 2;
        if (!use_reads(use))
            continue;
        const struct task *writer = use->before->writer;
        if (writer && writer->step.device != device)
            written = MAX(written, plan->loads[writer->step.device].seconds + HANDOVER_SECONDS);
        transfers += transfer_seconds(plan, use->before, device);
    }
    double free_at = plan->loads[device].seconds + ahead * run;
    return MAX(free_at, written) + transfers + setup + run;
}

int place_choose(struct plan *plan, struct task *task)
{
    int best = __builtin_ctzll(task->devices);
    if (task->devices == (uint64_t)1 << best)
        return best;
    double earliest = finish_time(plan, task, best);
    for (int d = best + 1; d < plan->config.device_count; d++) {
        double finish = task_may_use(task, d) ? finish_time(plan, task, d) : earliest;
        if (finish < earliest) {
            earliest = finish;
            best = d;
        }
    }
    return best;
}

void place_begin(struct plan *plan, struct task *task)
{
    int device = task->step.device;
    double seconds = estimate_seconds(plan, task, device);
    task->step.expected = estimate_samples(task, device) ? seconds : 0;
    task->charged_seconds = seconds;
    plan->loads[device].tasks++;
    plan->loads[device].seconds += seconds;
    for (int d = 0; d < plan->config.device_count; d++) {
        if (d == device || !task_may_use(task, d))
            continue;
        if (!plan->loads[d].tasks)
            estimate_pass_over(task, d, seconds);
        task->step.wants_fence = true; /* its reader may go there */
    }
}

void place_end(struct plan *plan, struct task *task)
{
    struct device_load *load = &plan->loads[task->step.device];
    load->seconds = --load->tasks ? load->seconds - task->charged_seconds : 0;
}
