/* Reading ahead stops long before the budget does. A backlog holds the new results that were made out of turn
 * and wait for their first reader. While it is full, no task may overtake in order to add to it. */
#include "plan/internal.h"

/* Smaller inputs may be read by all workers at once. Larger ones start with two for each device. */
static const size_t LARGE = 32 * MIB;

static enum consumer consumer_of(const struct task *reader)
{
    return reader->runner == RUN_ON_DEVICE ? FOR_DEVICES : FOR_WORKERS;
}

void backlog_add(struct plan *plan, struct version *version)
{
    if (!version->unread || version->backlog || !next_reader(version))
        return;
    version->backlog = &plan->backlogs[consumer_of(next_reader(version))];
    list_append(version->backlog, &version->backlog_link);
}

void backlog_remove(struct version *version)
{
    if (version->backlog)
        list_remove(version->backlog, &version->backlog_link);
    version->backlog = NULL;
    version->unread = false;
}

/* A device that is idle when a large input arrives shows that more must be read at once. */
void backlog_note_ended(struct plan *plan, const struct version *version)
{
    if (!version->unread || version->buffer->size < LARGE || !next_reader(version) ||
        plan->reach >= 2 * plan->main_devices + plan->config.workers)
        return;
    for (int d = 0; d < plan->config.device_count; d++) {
        if (task_may_use(next_reader(version), d) && !plan->loads[d].tasks) {
            plan->reach++;
            return;
        }
    }
}

static bool is_full(struct plan *plan, enum consumer consumer, const struct task *task, size_t size)
{
    int most_made = consumer == FOR_DEVICES ? 2 * plan->main_devices : plan->config.workers + 2;
    int most = consumer == FOR_WORKERS ? most_made : size >= LARGE ? plan->reach : INT32_MAX;
    int made = 0, all = 0;
    LIST_EACH (version, &plan->backlogs[consumer], struct version, backlog_link) {
        if (order_before(version->written, oldest_waiting(plan)->order)) {
            backlog_remove(version); /* the serial program would hold it by now, too */
        } else if (order_before(version->written, task->order)) {
            made += !version->writer || version->writer->step.was_queued;
            if (made >= most_made || ++all >= most)
                return true;
        }
    }
    return false;
}

/* Until its reader is submitted, a result is taken to be for the other side. */
bool backlog_holds(struct plan *plan, const struct task *task, enum consumer *consumer)
{
    if (task == oldest_waiting(plan) || task->runner == RUN_ON_CALLER)
        return false;
    TASK_EACH_USE (use, task) {
        if (use->mode != USE_OUT)
            continue;
        const struct task *reader = next_reader(use->after);
        *consumer = reader ? consumer_of(reader) : task->runner == RUN_ON_DEVICE ? FOR_WORKERS : FOR_DEVICES;
        if (is_full(plan, *consumer, task, use->size))
            return true;
    }
    return false;
}
