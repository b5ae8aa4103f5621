#include "graph/graph.h"

#include "array/identity.h"

static bool is_share(clsched_share share)
{
    return share.index >= 0 && share.count >= 0 && share.index < MAX(share.count, 1);
}

struct error *duties_check_options(const clsched_graph_options *options)
{
    if (!is_share(options->shard) || !is_share(options->rank))
        return INVALID("a shard or a rank is counted from 0, so its index must be less than its count");
    return options->rank.index && !options->ask ? INVALID("a rank other than 0 needs `ask`") : NULL;
}

bool duties_are_divided(const clsched_graph *graph)
{
    return graph->options.shard.count > 1 || graph->options.rank.count > 1;
}

bool duties_lead(const clsched_graph *graph)
{
    return !graph->options.shard.index && !graph->options.rank.index;
}

/* Neighbours tend to be alike in size, so shards take items in turn. */
bool duties_own(const clsched_graph *graph, const struct step *loop, uint64_t index)
{
    clsched_share shard = graph->options.shard;
    bool is_dealt = loop && graph->rolls[loop - graph->program.steps].is_dealt;
    return (is_dealt ? index % (uint64_t)MAX(shard.count, 1) : 0) == (uint64_t)shard.index;
}

static void mark_all(struct block *block, bool is_left_out)
{
    BLOCK_EACH (step, block) {
        step->is_left_out = is_left_out;
        mark_all(&step->loop.body, is_left_out);
    }
}

/* A function may set up state for the others of its library. */
static bool serves_others(const struct block *program, const struct task *task)
{
    for (size_t i = 0; i < task->inputs.count; i++)
        if (!task->inputs.at[i]->is_left_out && task_changes(task, i))
            return true;
    return task_library(task) && block_calls_library(program, 0, task_library(task));
}

/* Returns whether it took in a step. */
static bool take_in_needed(const struct block *program, struct block *block)
{
    bool changed = false;
    for (size_t i = block->count; i-- > 0;) {
        struct step *step = &block->steps[i];
        bool is_needed = step->is_loop ? take_in_needed(program, &step->loop.body)
                                       : step->is_left_out && serves_others(program, &step->task);
        changed |= is_needed;
        step->is_left_out &= !is_needed;
        for (size_t input = 0; input < step->task.inputs.count && !step->is_left_out; input++) {
            changed |= step->task.inputs.at[input]->is_left_out;
            step->task.inputs.at[input]->is_left_out = false;
        }
    }
    return changed;
}

static void mark_repeatable(struct block *block)
{
    BLOCK_EACH (step, block) {
        const struct task *task = &step->task;
        step->is_repeatable =
            !step->is_loop && !task->op->launch && !task_library(task) && !task->changed_bit;
        VEC_EACH (input, &task->inputs)
            step->is_repeatable &= (*input)->block != block || (*input)->is_repeatable;
        mark_repeatable(&step->loop.body);
    }
}

void duties_assign(clsched_graph *graph)
{
    struct block *program = &graph->program;
    mark_repeatable(program);
    if (duties_lead(graph) || !program->loop_count)
        return;
    BLOCK_EACH (step, program) {
        step->is_left_out = !graph->rolls[step - program->steps].is_dealt;
        mark_all(&step->loop.body, step->is_left_out);
    }
    while (take_in_needed(program, program)) {
    }
}

uint64_t duties_command(const clsched_graph *graph)
{
    uint64_t print = identity_with_text(IDENTITY_START, graph->source.text);
    VEC_EACH (param, &graph->params)
        VEC_EACH (text, &param->texts)
            print = identity_with_text(print, *text);
    return print;
}

uint64_t duties_job(const clsched_graph *graph)
{
    const clsched_graph_options *options = &graph->options;
    int flags[] = {options->shard.index, options->shard.count, options->rank.count, options->resume,
                   options->overwrite};
    uint64_t job = identity_with_other(duties_command(graph), graph->names_print);
    return identity_with_text(identity_with_bytes(job, flags, sizeof flags), CLSCHED_VERSION);
}
