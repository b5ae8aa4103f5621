/* Tools are the blocks that tasks on one device take turns with: resources, and scratch. A device runs one
 * task at a time, so a task only has to follow a tool's last user onto the queue. */
#include "plan/internal.h"

#include <string.h>

/* A budget is a ceiling, not a goal: a folder of many shapes must not keep a plan for each. */
enum { MOST_IDLE_RESOURCES = 8 };

/* Blocks that bear the plan's mark are already chosen for this task. */
struct block *tool_find(const struct plan *plan, int device, const struct use *use)
{
    if (device == NO_DEVICE)
        return NULL;
    LIST_EACH (block, &plan->loads[device].tools, struct block, tool_link) {
        if (use->mode == USE_RESOURCE
                ? block->key && strcmp(block->key, use->key) == 0
                : !block->key && block->mark != plan->mark && block->size >= use->size &&
                      block->size - use->size <= use->size / 4)
            return block;
    }
    return NULL;
}

void tool_use(struct plan *plan, struct task *task, struct use *use)
{
    struct block *block = use->chosen;
    block_hold(plan, &use->hold, block, &task->step, false);
    if (task->step.device == NO_DEVICE)
        return;
    struct list *tools = &plan->loads[task->step.device].tools;
    if (list_holds(tools, &block->tool_link))
        list_remove(tools, &block->tool_link);
    list_append(tools, &block->tool_link);
    block->device = task->step.device;
    step_follow(plan, &task->step, &use->edge, block->last_user, false);
    block->last_user = &task->step;
}

void resource_drop(struct plan *plan, struct block *block)
{
    list_remove(&plan->loads[block->device].tools, &block->tool_link);
    block_settle(plan, block);
}

static void trim_resources(struct plan *plan, const struct list *tools)
{
    int idle = 0;
    LIST_EACH (block, tools, struct block, tool_link)
        idle += !block->holds;
    LIST_EACH (block, tools, struct block, tool_link)
        if (!block->holds && idle-- > MOST_IDLE_RESOURCES)
            resource_drop(plan, block);
}

void tool_unuse(struct plan *plan, struct task *task, struct use *use)
{
    struct block *block = use->hold.block;
    bool last = block && block->last_user == &task->step;
    if (last) {
        block->last_user = NULL;
        if (use->mode == USE_SCRATCH)
            list_remove(&plan->loads[task->step.device].tools, &block->tool_link);
    }
    block_let_go(plan, &use->hold, &task->step);
    if (last && use->mode == USE_RESOURCE)
        trim_resources(plan, &plan->loads[task->step.device].tools);
}
