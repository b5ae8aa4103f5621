/* Takes a sweep through its rounds, and submits the parts of each step. */
#include "array/sweep/internal.h"

#include <stdlib.h>
#include <string.h>

static struct part *input_of(const struct sweep *sweep, const struct part *part, size_t i)
{
    return &sweep->parts.at[sweep->links.at[part->first_input + i]];
}

static void part_used(struct part *part)
{
    if (--part->uses > 0)
        return;
    clsched_buffer_release(part->buffer);
    part->buffer = NULL;
}

/* A single element is only ever a client's aside. */
static struct account *account_for(const struct client *client, const struct layout *layout)
{
    return client && layout_count(layout) > 1 ? client->account : NULL;
}

static void enter_tile(struct client *client, const struct layout *layout, const struct region *region)
{
    struct account *account = account_for(client, layout);
    if (account && (!account->tiles++ || region_count(layout, region) > layout_count(&account->tile)))
        account->tile = region_layout(layout, region);
}

static struct error *make(struct sweep *sweep, struct part *part, const char *devices)
{
    const struct array *array = sweep->sources.at[part->source].array;
    clsched_buffer *inputs[ARRAY_MOST_INPUTS];
    for (size_t i = 0; i < part->input_count; i++)
        inputs[i] = input_of(sweep, part, i)->buffer;
    struct request request = part_request(sweep, part);
    request.devices = part->kind == PART_MAKE ? devices : NULL;
    enter_tile(array->client, &array->layout, &part->region);
    struct error *error =
        work_buffer(sweep->work, region_bytes(&array->layout, &part->region), &part->buffer);
    return error ? error : array->method->make(array, sweep->work, &request, inputs, &part->buffer);
}

/* Cuts the pieces that are wanted of a tile, where the tile is. All are cut at once, so that it is not
 * fetched again, unless it is the only one: its pieces would then be a second copy of the whole array. */
static struct error *cut_pieces(struct sweep *sweep, struct source *source, size_t tile)
{
    struct array *array = source->array;
    struct supply *supply = &source->supplies[tile];
    if (array->tiles && !supply->buffer) {
        bool dies = source->dying_references == array->references;
        supply->buffer = dies ? array->tiles[tile] : clsched_buffer_retain(array->tiles[tile]);
        if (dies)
            array->tiles[tile] = NULL;
    }
    struct piece whole = {grid_tile(&source->grid, tile), supply->buffer};
    struct side side = {array->on_device, array_home(array, sweep->work->budgets, tile)};
    size_t end = grid_tiles(&source->grid) > 1 ? supply->wanted.count : supply->used + 1;
    struct error *error = NULL;
    for (size_t i = supply->used; i < end && !error; i++)
        error = pieces_join(sweep->work, &array->layout, side, &supply->wanted.at[i], &whole, 1);
    if (end == supply->wanted.count) {
        clsched_buffer_release(supply->buffer);
        supply->buffer = NULL;
    }
    return error;
}

static struct error *gather(struct sweep *sweep, struct part *part, const char *devices)
{
    struct source *source = &sweep->sources.at[part->source];
    struct cover cover = grid_cover(&source->grid, &part->region);
    struct piece one, *pieces = cover.count > 1 ? calloc(cover.count, sizeof *pieces) : &one;
    struct error *error = pieces ? NULL : error_no_memory();
    size_t taken = 0;
    for (; taken < cover.count && !error; taken++) {
        size_t tile = grid_covering(&cover, taken);
        struct supply *supply = &source->supplies[tile];
        struct piece *piece = &supply->wanted.at[supply->used];
        error = piece->buffer ? NULL : cut_pieces(sweep, source, tile);
        pieces[taken] = *piece;
        piece->buffer = NULL;
        supply->used++;
    }
    struct piece joined = {part->region};
    if (!error)
        error = pieces_join(sweep->work, &source->array->layout, (struct side){part->for_device, devices},
                            &joined, pieces, cover.count);
    part->buffer = joined.buffer;
    while (taken > 0)
        clsched_buffer_release(pieces[--taken].buffer);
    if (pieces != &one)
        free(pieces);
    return error;
}

/* The second of two inputs is the part that has wrapped around. */
static struct error *join(struct sweep *sweep, struct part *part, const char *devices)
{
    const struct layout *layout = &sweep->sources.at[part->source].array->layout;
    struct piece joined = {part->region}, pieces[2];
    for (size_t i = 0; i < part->input_count; i++)
        pieces[i] = (struct piece){input_of(sweep, part, i)->region, input_of(sweep, part, i)->buffer};
    for (int axis = 0; part->input_count == 2 && axis < layout->rank; axis++)
        if (pieces[1].region.start[axis] != part->region.start[axis])
            pieces[1].region.start[axis] = layout->shape[axis];
    struct error *error = pieces_join(sweep->work, layout, (struct side){part->for_device, devices}, &joined,
                                      pieces, part->input_count);
    part->buffer = joined.buffer;
    return error;
}

static struct error *submit_part(struct sweep *sweep, struct part *part, const char *devices)
{
    struct source *source = &sweep->sources.at[part->source];
    sweep->work->client = source->array->client ? source->array->client : first_sink(sweep)->client;
    struct error *error = part->kind == PART_GATHER ? gather(sweep, part, devices)
                          : part->kind == PART_JOIN ? join(sweep, part, devices)
                                                    : make(sweep, part, devices);
    for (size_t i = 0; i < part->input_count; i++)
        part_used(input_of(sweep, part, i));
    if (error || part->kind != PART_SUPPLY)
        return error;
    source->supplies[part->tile].buffer = part->buffer;
    part->buffer = NULL;
    return cut_pieces(sweep, source, part->tile);
}

/* A sink that has failed leaves the others to finish, so that what they leave does not depend on the tiles.
 */
static struct error *keep_pace(struct sweep *sweep)
{
    struct work *work = sweep->work;
    work_pace(work);
    bool hopeless = work->failure;
    LIST_EACH (sink, &sweep->sinks, struct sink, link)
        hopeless &= !sink->client || sink->client->failed;
    return hopeless          ? error_retain(work->failure)
           : work->cancelled ? error_new(CLSCHED_CANCELLED, "cancelled")
                             : NULL;
}

/* Tiles that are to be kept, and would crowd one device, are dealt out among all. */
static bool is_pooled(const struct sweep *sweep)
{
    const struct sink *sink = first_sink(sweep);
    if (sink->appetite == WANTS_SHARES || (sweep->leader && sweep->leader->pooled))
        return true;
    return sink->appetite == WANTS_STORE && grid_tiles(&sweep->steps) > 1 &&
           budgets_should_pool(sweep->work->budgets, layout_bytes(&sink->input->layout));
}

static bool is_wanted(const struct sweep *sweep, size_t step)
{
    LIST_EACH (sink, &sweep->sinks, struct sink, link)
        if (!sink_has(sink, &sweep->steps, step))
            return true;
    return false;
}

struct error *step_submit(struct sweep *sweep, size_t step, bool is_made)
{
    const struct budgets *budgets = sweep->work->budgets;
    struct delivery delivery = {&sweep->steps,
                                step,
                                step + 1 == grid_tiles(&sweep->steps),
                                grid_tile(&sweep->steps, step),
                                sweep->dealer,
                                .pooled = is_pooled(sweep)};
    delivery.devices = delivery.pooled ? budgets->selectors[budgets_home(budgets, step)] : NULL;
    delivery.is_costly = sweep->leader && sweep->leader->costly;
    sweep->parts.count = 0;
    sweep->work->share = (double)(step + 1) / (double)grid_tiles(&sweep->steps);
    struct error *error = !is_made                              ? keep_pace(sweep)
                          : parts_plan(sweep, &delivery.region) ? NULL
                                                                : error_no_memory();
    for (size_t i = 0; i < sweep->parts.count && !error; i++)
        if (!(error = keep_pace(sweep)))
            error = submit_part(sweep, &sweep->parts.at[i], delivery.devices);
    if (!error && delivery.last && sweep->dealer)
        error = dealt_await_helpers(sweep);
    size_t i = 0;
    LIST_EACH (sink, &sweep->sinks, struct sink, link) {
        if (error)
            break;
        struct part *part = is_made ? &sweep->parts.at[sweep->links.at[i++]] : NULL;
        delivery.buffer = part && !sink_has(sink, &sweep->steps, step) ? part->buffer : NULL;
        sweep->work->client = sink->client;
        if (sink->appetite == WANTS_STREAM)
            enter_tile(sink->client, &sink->input->layout, &delivery.region);
        error = sink->take(sink, sweep->work, &delivery);
        if (part)
            part_used(part);
    }
    VEC_EACH (part, &sweep->parts)
        clsched_buffer_release(part->buffer);
    return error;
}

static struct error *list_steps(struct sweep *sweep)
{
    sweep->round = ROUND_LIST;
    for (size_t step = 0, count = grid_tiles(&sweep->steps); step < count; step++) {
        struct region region = grid_tile(&sweep->steps, step);
        if (is_wanted(sweep, step) && !parts_plan(sweep, &region))
            return error_no_memory();
    }
    return NULL;
}

static struct error *run(struct sweep *sweep)
{
    bool changed = false;
    struct error *error = sources_find(sweep);
    if (error)
        return error;
    sweep->work->client = first_sink(sweep)->client;
    if ((error = steps_choose(sweep)) ||
        (error = check_tile_count(&first_sink(sweep)->input->layout, grid_tiles(&sweep->steps))))
        return error;
    const struct dealer *wished = first_sink(sweep)->dealer;
    if ((sweep->dealer = dealt_by(sweep)) || (wished && wished->helps))
        return sweep->dealer ? dealt_sweep(sweep) : NULL;
    if ((error = list_steps(sweep)) || (error = steps_avoid_repeats(sweep, &changed)))
        return error;
    if (changed) {
        sources_forget(sweep);
        error = list_steps(sweep);
    }
    VEC_EACH (source, &sweep->sources)
        if (account_for(source->array->client, &source->array->layout))
            source->array->client->account->sweeps++;
    sweep->round = ROUND_SUBMIT;
    for (size_t step = 0, count = grid_tiles(&sweep->steps); step < count && !error; step++)
        error = step_submit(sweep, step, is_wanted(sweep, step));
    return error;
}

void sinks_free(struct list *sinks)
{
    for (struct sink *sink; (sink = LIST_POP(sinks, struct sink, link));) {
        array_release(sink->input);
        if (sink->free)
            sink->free(sink);
    }
}

static struct error *sweep_sinks(struct work *work, struct list sinks)
{
    struct client *client = work->client;
    struct sweep sweep = {work, sinks};
    struct error *error = work_fail(work, run(&sweep));
    work->client = client;
    sources_free(&sweep);
    free(sweep.parts.at);
    free(sweep.links.at);
    sinks_free(&sweep.sinks);
    return error;
}

struct sink sink_new(struct work *work, struct array *input,
                     struct error *(*take)(struct sink *, struct work *, const struct delivery *))
{
    return (struct sink){array_retain(input), layout_whole(&input->layout), take, .client = work->client};
}

struct error *sweep_now(struct work *work, struct sink *sink)
{
    struct list sinks = {0};
    list_append(&sinks, &sink->link);
    return sweep_sinks(work, sinks);
}

struct error *sweep_later(struct work *work, struct sink *sink)
{
    if (array_is_one_tile(sink->input))
        return sweep_now(work, sink);
    list_append(&work->sinks, &sink->link);
    return NULL;
}

struct error *sweep_all(struct work *work, struct list *sinks)
{
    struct error *error = NULL;
    for (struct sink *first; !error && (first = LIST_ITEM(sinks->first, struct sink, link));) {
        struct list together = {0};
        LIST_EACH (sink, sinks, struct sink, link) {
            if (sink->input->layout.rank != first->input->layout.rank ||
                !region_equal(first->input->layout.rank, &sink->extent, &first->extent))
                continue;
            list_remove(sinks, &sink->link);
            list_append(&together, &sink->link);
        }
        error = sweep_sinks(work, together);
    }
    sinks_free(sinks);
    return error;
}
