/* Tiles and their parts are merged in order, so the bits never depend on timing. */
#include "array/crew.h"
#include "base/text.h"
#include "base/util.h"
#include "ops/moments.h"
#include "ops/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const char CL_STATS[];

enum { MINIMUM, MAXIMUM, MEAN, STD, SUM, FIELDS };

static const char *const NAMES[FIELDS] = {"min", "max", "mean", "std", "sum"};

static const struct param PARAMS[] = {{NULL}};

/* As in cl/stats.cl. */
enum { DEVICE_GROUP = 256, DEVICE_BLOCK = 32 * DEVICE_GROUP };

/* Reading back less than this is quicker than a kernel. */
static const size_t LEAST_FOR_DEVICE = 4 * MIB;

struct parts {
    const struct tile *tile;
    size_t length;
    struct moments moments[CREW_MOST];
};

static struct error *measure_part(void *user, size_t part, size_t member)
{
    (void)member;
    struct parts *parts = user;
    const struct tile *tile = parts->tile;
    size_t first = part * parts->length;
    parts->moments[part] =
        moments_of(tile->layout.dtype, (char *)tile->data + first * DTYPES[tile->layout.dtype].size,
                   MIN(parts->length, tile->count - first));
    return NULL;
}

static struct error *measure_tile(const struct tile *tile)
{
    size_t count = crew_parts(region_bytes(&tile->layout, &tile->region));
    struct parts parts = {tile, divide_up(tile->count, count)};
    struct error *error = crew_run(tile->task, &(struct crew_work){"stats", measure_part, &parts, count});
    for (size_t i = 1; i < count && !error; i++)
        moments_merge(parts.moments, &parts.moments[i]);
    memcpy(tile->part, parts.moments, sizeof *parts.moments);
    return error;
}

/* The moments so far are the pass's own state. */
static void add_to_total(const struct tile *tile, const struct moments *moments)
{
    struct moments *total = tile->call->own;
    double *record = tile->carry;
    moments_merge(total, moments);
    record[MINIMUM] = total->least;
    record[MAXIMUM] = total->most;
    record[SUM] = (double)total->sum;
    record[MEAN] = (double)(isfinite(total->mean) ? total->mean : total->sum / total->count);
    record[STD] = (double)sqrtl(fabsl(total->squares) / total->count);
}

static struct error *merge_tile(const struct tile *tile)
{
    add_to_total(tile, tile->part);
    return NULL;
}

static size_t blocks_bytes(const struct op_call *call, const struct layout *layout, const struct region *tile)
{
    (void)call;
    return divide_up(region_count(layout, tile), DEVICE_BLOCK) * sizeof(struct block_sums);
}

static struct error *measure_on_device(struct work *work, const struct layout *layout,
                                       const struct delivery *tile, clsched_buffer *blocks)
{
    char *source = text_format("#define ELEMENT %s\n%s", DTYPES[layout->dtype].opencl, CL_STATS);
    clsched_kernel *kernel = source ? clsched_kernel_from_source(work->s, source, "measure_blocks") : NULL;
    free(source);
    size_t count = region_count(layout, &tile->region);
    return work_submit(
        work,
        CLSCHED_TASK(.kernel = kernel, .global = {divide_up(count, DEVICE_BLOCK) * DEVICE_GROUP},
                     .local = {DEVICE_GROUP}, .name = "stats", .devices = tile->devices,
                     CLSCHED_ARGS(CLSCHED_OUT(blocks), CLSCHED_IN(tile->buffer), CLSCHED_ULONG(count))));
}

static struct error *merge_blocks(const struct tile *tile)
{
    struct moments total = {0};
    const struct block_sums *sums = tile->part;
    for (size_t done = 0; done < tile->count; done += DEVICE_BLOCK)
        moments_add_block(&total, sums++, MIN(tile->count - done, DEVICE_BLOCK));
    add_to_total(tile, &total);
    return NULL;
}

static size_t moments_bytes(const struct op_call *call, const struct layout *layout,
                            const struct region *tile)
{
    (void)call, (void)layout, (void)tile;
    return sizeof(struct moments);
}

static struct error *stats_describe(struct op_call *call, struct layout *result)
{
    (void)call;
    /* Its axis has no name, so that `map` never takes the record for a row of five pixels. */
    *result = (struct layout){.dtype = DTYPE_FLOAT64, .rank = 1, .shape = {FIELDS}, .names = NAMES};
    return NULL;
}

/* An array that is made on a device with memory of its own need not leave it. */
static struct error *stats_submit(struct op_call *call)
{
    const struct array *input = call->inputs[0]->array;
    const struct budgets *budgets = call->work->budgets;
    struct tile_sink tiles = {"stats", measure_tile, .part = moments_bytes, .merge = merge_tile,
                              .parallel = true};
    if (input->on_device && !budgets->in_host && budgets->fp64 &&
        layout_bytes(&input->layout) >= LEAST_FOR_DEVICE)
        tiles = (struct tile_sink){"stats", .on_device = measure_on_device, .part = blocks_bytes,
                                   .merge = merge_blocks};
    call->own = calloc(1, sizeof(struct moments));
    struct error *error = call->own ? op_whole_result(call, false) : error_no_memory();
    if (error)
        return error;
    tiles.carry = clsched_buffer_retain(call->result->array->tiles[0]);
    return op_consume(call, &tiles);
}

static struct error *stats_settle(struct op_call *call, bool succeeded)
{
    (void)succeeded;
    free(call->own);
    return NULL;
}

const struct op OP_STATS = {
    .name = "stats",
    .help = "Gives min, max, mean, std (of the population) and sum. A NaN makes them all NaN.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = 1,
    .reduces = true,
    .describe = stats_describe,
    .submit = stats_submit,
    .settle = stats_settle,
};
