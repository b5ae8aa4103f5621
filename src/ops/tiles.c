#include "ops/tiles.h"

#include <string.h>

enum { ARG_JOB, ARG_DATA, MOST_ARGS = 4 };

/* Travels by value, since the array may be gone by the time its tasks run. */
struct job {
    struct tile tile;
    struct error *(*function)(const struct tile *tile);
    int scratch, carry; /* argument indices, or 0 */
};

static int run_job(clsched_call *task, void *user)
{
    (void)user;
    struct job job;
    memcpy(&job, clsched_call_data(task, ARG_JOB), sizeof job);
    job.tile.task = task;
    job.tile.data = clsched_call_data(task, ARG_DATA);
    job.tile.scratch = job.scratch ? clsched_call_data(task, job.scratch) : NULL;
    job.tile.carry = job.carry ? clsched_call_data(task, job.carry) : NULL;
    return error_to_call(task, job.function(&job.tile));
}

static struct error *submit_jobs(struct op_call *call, const struct array *array, clsched_arg_kind access,
                                 const struct tile_tasks *tasks)
{
    struct job job = {.tile = {.call = call, .layout = array->layout}, .function = tasks->function};
    clsched_arg args[MOST_ARGS] = {[ARG_JOB] = CLSCHED_STRUCT(job), [ARG_DATA] = {.kind = access}};
    int count = ARG_DATA + 1;
    if (tasks->scratch) {
        job.scratch = count++;
        args[job.scratch] = CLSCHED_SCRATCH(tasks->scratch);
    }
    if (tasks->carry) {
        job.carry = count++;
        args[job.carry] = CLSCHED_INOUT(tasks->carry);
    }
    struct error *error = NULL;
    for (size_t i = 0; i < array->tile_count && !error; i++) {
        job.tile.region = array_tile_region(array, i);
        job.tile.before += job.tile.count;
        job.tile.count = region_count(&array->layout, &job.tile.region);
        job.tile.last = i + 1 == array->tile_count;
        args[ARG_DATA].as.buffer = array->tiles[i];
        error = op_submit(
            call, CLSCHED_TASK(.host = run_job, .args = args, .arg_count = count, .name = tasks->name));
    }
    return error;
}

struct error *op_produce_tiles(struct op_call *call, const struct tile_tasks *tasks)
{
    return submit_jobs(call, call->result, CLSCHED_ARG_OUT, tasks);
}

struct error *op_consume_tiles(struct op_call *call, const struct array *array,
                               const struct tile_tasks *tasks)
{
    if (tasks->carry || array->tile_count == 1)
        return submit_jobs(call, array, CLSCHED_ARG_IN, tasks);
    /* Unlike a lane, a buffer passes on failure as well as order. */
    struct tile_tasks chained = *tasks;
    chained.carry = clsched_buffer_new(call->run->s, 1, NULL);
    struct error *error =
        chained.carry ? submit_jobs(call, array, CLSCHED_ARG_IN, &chained) : error_no_memory();
    clsched_buffer_release(chained.carry);
    return error;
}
