/* Refuses a run whose outputs plainly cannot fit on their disks. The largest item is taken to stand for all,
 * by the sizes of their files. Only if that comes close are all the headers read. */
#include "graph/graph.h"
#include "graph/slot.h"

#include "array/identity.h"
#include "base/text.h"
#include "io/output.h"
#include "io/partial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

struct disk {
    dev_t device;
    char *folder;
    double free, needed;
    double freed, largest_freed; /* by outputs that are replaced, each only once the new one is whole */
};

struct reckoning {
    clsched_graph *graph;
    struct op_run run;
    bool samples;
    VEC(struct disk) disks;
};

/* That of the nearest folder that exists. NULL if it does not tell its size. */
static struct disk *disk_of(struct reckoning *self, const char *path)
{
    size_t length = output_existing_length(path);
    char *folder = length ? strndup(path, length) : strdup("./");
    struct stat status;
    struct statvfs space;
    bool exists = folder && stat(folder, &status) == 0;
    for (size_t i = 0; i < self->disks.count && exists; i++) {
        if (self->disks.at[i].device == status.st_dev) {
            free(folder);
            return &self->disks.at[i];
        }
    }
    if (exists && statvfs(folder, &space) == 0 && space.f_blocks &&
        VEC_PUSH(&self->disks,
                 (struct disk){status.st_dev, folder, (double)space.f_bavail * (double)space.f_frsize}))
        return &self->disks.at[self->disks.count - 1];
    free(folder);
    return NULL;
}

static void add_outputs(struct reckoning *self, const struct slot *slot, double times)
{
    double bytes = slot->op->disk ? (double)slot->op->disk(&slot->call).least : 0;
    for (int i = 0; bytes > 0 && i < slot->step->task.param_count; i++) {
        struct disk *disk =
            slot->op->params[i].type == PARAM_OUTPUT_PATH ? disk_of(self, slot->values[i].text) : NULL;
        if (disk)
            disk->needed += bytes * times;
        if (disk && !self->samples) {
            uint64_t old = 0;
            identity_with_tree(IDENTITY_START, slot->values[i].text, &old);
            disk->needed -= (double)partial_bytes(slot->values[i].text);
            disk->freed += (double)old;
            disk->largest_freed = MAX(disk->largest_freed, (double)old);
        }
    }
}

/* A task that would fail is left to the run to report. */
static void add_task(struct reckoning *self, struct pass *pass, const struct step *step, double times)
{
    struct slot *slot = slot_of(pass, step);
    if (step->task.op->launch || !task_inputs_known(pass, &step->task))
        return;
    struct error *error = slot_bind(pass, step);
    if (!error && slot->op->open) {
        slot->begun = true;
        error = slot->op->open(&slot->call);
    }
    if (!error && !(error = slot_describe(pass, step)))
        add_outputs(self, slot, times);
    if (error)
        slot->result.layout.rank = 0;
    error_release(error);
}

static double weight_of(const struct scope *scope)
{
    struct stat status;
    return scope->path && stat(scope->path, &status) == 0 && S_ISREG(status.st_mode)
               ? (double)status.st_size + 1
               : 1;
}

static void add_block(struct reckoning *self, struct pass *outer, const struct block *block,
                      const struct scope *scope, double times);

static void add_loop(struct reckoning *self, struct pass *outer, const struct step *step, double times)
{
    clsched_graph *graph = self->graph;
    struct passes passes;
    error_release(passes_find(&passes, step, &outer->scope, &graph->listings, &graph->reporter));
    struct scope sample = {0};
    enum { MOST_WEIGHED = 1000 };
    uint64_t due = 0, stride = divide_up(MAX(passes.count, 1), MOST_WEIGHED);
    double all = 0, heaviest = 0;
    /* Passes that are alike have no outputs of their own. */
    for (uint64_t i = 0; i < passes.count && !passes_are_alike(&passes, step); i++) {
        struct scope scope = passes_scope(&passes, &outer->scope, i);
        if (!outer->outer && !graph_item_is_due(graph, step, i))
            continue;
        if (!self->samples) {
            add_block(self, outer, &step->loop.body, &scope, times);
            continue;
        }
        if (due++ % stride)
            continue;
        double weight = weight_of(&scope);
        all += weight * (double)stride;
        sample = weight > heaviest ? scope : sample;
        heaviest = MAX(heaviest, weight);
    }
    if (heaviest > 0)
        add_block(self, outer, &step->loop.body, &sample, times * all / heaviest);
}

static void add_block(struct reckoning *self, struct pass *outer, const struct block *block,
                      const struct scope *scope, double times)
{
    struct pass *pass = pass_new(outer, block, scope, &self->run);
    for (const struct step *step = block->steps; pass && step < block->steps + block->count; step++)
        (step->is_loop ? add_loop : add_task)(self, pass, step, times);
    if (pass)
        pass_discard(pass);
}

/* Whether a disk would be over `share` full, and if so, the refusal. */
static struct error *reckon(clsched_graph *graph, clsched *s, bool samples, double share)
{
    struct reckoning self = {graph, {s}, samples};
    struct scope scope = graph_scope(graph);
    add_block(&self, NULL, &graph->program, &scope, 1);
    struct error *error = NULL;
    VEC_EACH (disk, &self.disks) {
        double needed = disk->needed - disk->freed + disk->largest_freed;
        if (!error && needed > share * disk->free)
            error = error_new(
                CLSCHED_DISK_FULL,
                "the outputs need at least %s on the disk of %s, which has %s free; make room, write "
                "elsewhere, or choose a smaller dtype or a compression",
                size_text((size_t)MIN(needed, 1e19)).text, disk->folder, size_text((size_t)disk->free).text);
        free(disk->folder);
    }
    free(self.disks.at);
    return error;
}

struct error *graph_check_space(clsched_graph *graph, clsched *s)
{
    struct error *guess = graph->journal.place.folder && !graph->whole.is_done && graph->totals.items
                              ? reckon(graph, s, true, 0.5)
                              : NULL;
    struct error *error = guess ? reckon(graph, s, false, 1) : NULL;
    error_release(guess);
    return error;
}
