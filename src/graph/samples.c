/* The files of a few finished items, for a report to show. */
#include "graph/graph.h"

#include <string.h>

struct taker {
    void (*take)(const clsched_sample *sample, void *user);
    void *user;
};

static bool is_op(const struct step *step, const char *name)
{
    return !step->is_loop && strcmp(step->task.op->name, name) == 0;
}

/* The block's first of that op, or NULL. */
static const struct step *find(const struct block *block, const char *name)
{
    BLOCK_EACH (step, block)
        if (is_op(step, name))
            return step;
    return NULL;
}

/* The read that the first inputs of a task lead back to, or NULL. */
static const struct step *origin_of(const struct step *step)
{
    while (step->task.inputs.count)
        step = step->task.inputs.at[0];
    return is_op(step, "read") ? step : NULL;
}

void graph_note_sample(clsched_graph *graph, const struct block *block, uint64_t index)
{
    if (graph->sample_count < COUNT_OF(graph->samples) && (find(block, "write") || find(block, "read")))
        graph->samples[graph->sample_count++] = (struct sample){block, index};
}

static void give_file(const struct taker *taker, const struct step *step, const struct scope *scope)
{
    enum { MOST_SETTINGS = 32 };
    const struct task *task = &step->task;
    clsched_setting settings[MOST_SETTINGS + 1] = {0}, *next = settings;
    clsched_sample sample = {NULL, settings, task->op->is_sink};
    struct value *values;
    struct error *error = task_bind(task, scope, &values, &(int){0});
    for (int i = 0; !error && i < MIN(task->param_count, MOST_SETTINGS); i++) {
        if (param_is_path(&task->op->params[i]))
            sample.path = values[i].text;
        else if (values[i].set && !sample.is_output)
            *next++ = (clsched_setting){task->op->params[i].name, values[i].text};
    }
    if (sample.path)
        taker->take(&sample, taker->user);
    error_release(error);
    task_unbind(task, values);
}

static void give_files(clsched_graph *graph, const struct taker *taker, const struct sample *sample)
{
    struct scope outer = graph_scope(graph), scope = outer;
    if (sample->block->outer) {
        struct passes passes;
        error_release(
            passes_find(&passes, block_loop(sample->block), &outer, &graph->listings, &graph->reporter));
        scope = passes_scope(&passes, &outer, sample->index);
    }
    const struct step *write = find(sample->block, "write");
    const struct step *read = write ? origin_of(write) : find(sample->block, "read");
    if (read)
        give_file(taker, read, &scope);
    if (write)
        give_file(taker, write, &scope);
}

void clsched_graph_samples(clsched_graph *graph, void (*take)(const clsched_sample *sample, void *user),
                           void *user)
{
    for (size_t i = 0; graph && i < graph->sample_count; i++)
        give_files(graph, &(struct taker){take, user}, &graph->samples[i]);
}
