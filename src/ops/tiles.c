#include "ops/tiles.h"

#include <stdlib.h>

enum { MOST_FUNCTIONS = 3 };
enum { DATA, SCRATCH, PART, CARRY, TOKEN, PLACES };

/* One task. It travels by value, as its argument 0. */
struct job {
    struct tile tile;
    tile_function *functions[MOST_FUNCTIONS]; /* those that are not NULL are called in turn */
    int at[PLACES];                           /* argument indices, or 0 */
};

static int run_job(clsched_call *task, void *user)
{
    (void)user;
    const struct job *job = clsched_call_data(task, 0);
    struct tile tile = job->tile;
    void **places[] = {&tile.data, &tile.scratch, &tile.part, &tile.carry};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        *places[i] = job->at[i] ? clsched_call_data(task, job->at[i]) : NULL;
    tile.task = task;
    struct error *error = NULL;
    for (int i = 0; i < MOST_FUNCTIONS && !error; i++)
        error = job->functions[i] ? job->functions[i](&tile) : NULL;
    return error_to_call(task, error);
}

/* Leaves out the arguments that are zeroed, or scratch of no bytes. */
static struct error *submit_job(struct work *work, const char *name, struct job job,
                                const clsched_arg given[PLACES])
{
    clsched_arg args[1 + PLACES] = {CLSCHED_STRUCT(job)};
    int count = 1;
    for (int i = 0; i < PLACES; i++)
        if (given[i].size || given[i].as.buffer)
            args[job.at[i] = count++] = given[i];
    return work_submit(work, CLSCHED_TASK(.host = run_job, .args = args, .arg_count = count, .name = name));
}

static struct tile tile_of(struct op_call *call, const struct layout *layout, const struct region *region)
{
    return (struct tile){call, NULL, *layout, *region, region_count(layout, region)};
}

static size_t bytes_for(tile_bytes *bytes, const struct tile *tile)
{
    return bytes ? bytes(tile->call, &tile->layout, &tile->region) : 0;
}

/* ---- Sources ---- */

struct producer {
    struct op_call *call;
    struct tile_source source;
};

static struct room producer_spare(const struct array *array, const struct request *request)
{
    const struct producer *self = array->state;
    struct tile tile = tile_of(self->call, &array->layout, &request->region);
    size_t bytes = bytes_for(self->source.scratch, &tile);
    return (struct room){bytes, bytes};
}

static struct error *produce(const struct array *array, struct work *work, const struct request *request,
                             clsched_buffer *const *inputs, clsched_buffer **result)
{
    (void)inputs;
    const struct producer *self = array->state;
    struct job job = {tile_of(self->call, &array->layout, &request->region), {self->source.function}};
    clsched_arg args[PLACES] = {CLSCHED_OUT(*result),
                                CLSCHED_SCRATCH(bytes_for(self->source.scratch, &job.tile))};
    return self->source.function ? submit_job(work, self->source.name, job, args) : NULL;
}

struct error *op_produce(struct op_call *call, const struct tile_source *source)
{
    static const struct method PRODUCER = {NULL, producer_spare, .make = produce, .free = free};
    static const struct method OF_UNITS = {NULL, producer_spare, .make = produce, .free = free,
                                           .whole_units = true};
    struct producer *self = malloc(sizeof *self);
    if (!self)
        return error_no_memory();
    *self = (struct producer){call, *source};
    struct operand *result = call->result;
    struct error *error =
        array_new_lazy(call->work, &result->layout,
                       &(struct lazy){source->whole_units ? &OF_UNITS : &PRODUCER, self}, &result->array);
    for (int axis = 0; axis < result->layout.rank && !error; axis++)
        result->array->unit[axis] = MIN(source->unit[axis], result->layout.shape[axis]);
    return error;
}

/* ---- Sinks. Unlike a lane, a buffer passes on failure as well as order, so the tasks are chained by
 * buffers. ---- */

struct consumer {
    struct sink sink;
    struct op_call *call;
    struct tile_sink tasks;
    clsched_buffer *token; /* written by `start` */
};

static size_t consumer_spare(const struct sink *sink, const struct region *region)
{
    const struct consumer *self = CONTAINER_OF(sink, struct consumer, sink);
    struct tile tile = tile_of(self->call, &sink->input->layout, region);
    size_t carry = MAX(clsched_buffer_size(self->tasks.carry), 2);
    return saturating_add(bytes_for(self->tasks.scratch, &tile), bytes_for(self->tasks.part, &tile) + carry);
}

/* Zeroing a new buffer would take a turn on another thread. */
static clsched_arg carry_for(const struct tile_sink *tasks, const struct tile *tile)
{
    return tile->first ? CLSCHED_OUT(tasks->carry) : CLSCHED_INOUT(tasks->carry);
}

static struct error *consume_in_parallel(struct consumer *self, struct work *work, const struct tile *tile,
                                         const struct delivery *delivery)
{
    const struct tile_sink *tasks = &self->tasks;
    clsched_buffer *part = NULL;
    struct error *error = work_buffer(work, MAX(bytes_for(tasks->part, tile), 1), &part);
    if (!error && tile->first && delivery->is_dealt)
        error = tasks->start(tile);
    else if (!error && tile->first && tasks->start && !(error = work_buffer(work, 1, &self->token)))
        error = submit_job(work, tasks->name, (struct job){*tile, {tasks->start}},
                           (clsched_arg[PLACES]){[TOKEN] = CLSCHED_OUT(self->token)});
    if (!error && tasks->on_device)
        error = tasks->on_device(work, &tile->layout, delivery, part);
    else if (!error && !tile->is_had)
        error = submit_job(work, tasks->name, (struct job){*tile, {tasks->function}},
                           (clsched_arg[PLACES]){CLSCHED_IN(delivery->buffer),
                                                 CLSCHED_SCRATCH(bytes_for(tasks->scratch, tile)),
                                                 CLSCHED_OUT(part), [TOKEN] = CLSCHED_IN(self->token)});
    if (!error)
        error = submit_job(work, tasks->name, (struct job){*tile, {tasks->merge}},
                           (clsched_arg[PLACES]){
                               [PART] = CLSCHED_IN(part), carry_for(tasks, tile), CLSCHED_IN(self->token)});
    clsched_buffer_release(part);
    return error;
}

static struct error *consume(struct sink *sink, struct work *work, const struct delivery *delivery)
{
    struct consumer *self = CONTAINER_OF(sink, struct consumer, sink);
    struct tile_sink *tasks = &self->tasks;
    struct tile tile = tile_of(self->call, &sink->input->layout, &delivery->region);
    tile.first = delivery->tile == 0;
    tile.last = delivery->last;
    tile.index = delivery->tile;
    tile.is_had = !delivery->buffer;
    if (tile.first && tasks->plan)
        *tasks->plan = (struct partial_plan){*delivery->grid, delivery->is_costly};
    bool alone = tile.first && tile.last && !tasks->on_device && !tile.is_had;
    struct error *error = alone || tasks->carry ? NULL : work_buffer(work, 1, &tasks->carry);
    if (error)
        return error;
    if (!alone && (tasks->parallel || tasks->on_device))
        return consume_in_parallel(self, work, &tile, delivery);
    return submit_job(
        work, tasks->name,
        (struct job){tile, {tile.first ? tasks->start : NULL, tasks->function, tasks->merge}},
        (clsched_arg[PLACES]){CLSCHED_IN(delivery->buffer), CLSCHED_SCRATCH(bytes_for(tasks->scratch, &tile)),
                              CLSCHED_SCRATCH(bytes_for(tasks->part, &tile)), carry_for(tasks, &tile)});
}

static bool consumer_has(const struct sink *sink, const struct grid *grid, size_t tile)
{
    return partial_has(CONTAINER_OF(sink, struct consumer, sink)->tasks.partial, grid, tile);
}

static void consumer_free(struct sink *sink)
{
    struct consumer *self = CONTAINER_OF(sink, struct consumer, sink);
    clsched_buffer_release(self->tasks.carry);
    clsched_buffer_release(self->token);
    free(self);
}

struct error *op_consume(struct op_call *call, const struct tile_sink *sink)
{
    struct consumer *self = malloc(sizeof *self);
    if (!self) {
        clsched_buffer_release(sink->carry);
        return error_no_memory();
    }
    *self = (struct consumer){sink_new(call->work, call->inputs[0]->array, consume), call, *sink};
    self->sink.spare = consumer_spare;
    self->sink.free = consumer_free;
    self->sink.on_device = sink->on_device;
    self->sink.dealer = sink->dealer;
    const struct partial_plan *earlier = sink->partial ? partial_plan(sink->partial) : NULL;
    if (earlier) {
        self->sink.earlier = &earlier->grid;
        self->sink.was_costly = earlier->is_costly;
        self->sink.has = consumer_has;
    }
    for (int axis = 0; axis < MAX_RANK; axis++)
        self->sink.unit[axis] = sink->unit[axis];
    return sweep_later(call->work, &self->sink);
}
