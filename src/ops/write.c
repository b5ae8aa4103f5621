#include "array/convert.h"
#include "base/util.h"
#include "io/io.h"
#include "io/output.h"
#include "ops/shares.h"

#include <stdlib.h>
#include <string.h>

enum { PATH, DTYPE, COMPRESSION, CLIP };

static const struct param PARAMS[] = {
    [PATH] = {"path", PARAM_OUTPUT_PATH, .required = true,
              .help = "ends in .tif, .ome.tif, .zarr, .npy or .raw, or anything else for text"},
    [DTYPE] = {"dtype", PARAM_DTYPE,
               .help = "the dtype in the file, if not the array's; an integer one rounds"},
    [COMPRESSION] = {"compression", PARAM_CHOICE, .fallback = "auto", .choices = IO_COMPRESSIONS,
                     .help = "for TIFF and Zarr; auto is none for TIFF and blosc for Zarr"},
    [CLIP] = {"clip", PARAM_BOOL, .fallback = "false",
              .help = "clamp values that do not fit the dtype, and write NaN as 0, instead of failing"},
    {NULL},
};

/* Small enough to be in the cache still when it has been converted or compressed. */
enum { PART_BYTES = 2 << 20 };

/* The pass's own state. */
struct target {
    struct io_writer *writer; /* from the first tile until it is committed or the pass settles */
    struct layout stored;
    struct io_demands demands;
    size_t workers;
    struct partial *partial; /* for a folder that a later run can take up, else NULL */
    struct partial_plan plan;
};

static struct io_options options_of(const struct op_call *call)
{
    return (struct io_options){.compression = (enum io_compression)call->values[COMPRESSION].integer,
                               .rules = op_output_rules(call)};
}

static struct layout stored_layout(const struct op_call *call, const struct layout *layout)
{
    struct layout stored = *layout;
    if (call->values[DTYPE].set)
        stored.dtype = (enum dtype)call->values[DTYPE].integer;
    return stored;
}

static struct error *write_check(const struct op_call *call, int *param)
{
    *param = PATH;
    if (call->may_get_text && io_classify(call->values[PATH].text, false) == IO_OTHER)
        return NULL;
    struct io_options options = options_of(call);
    return io_check_output(call->values[PATH].text, NULL, &options);
}

static bool helps(const struct op_call *call)
{
    return call->dealer && call->dealer->helps;
}

static struct error *create(const struct tile *tile)
{
    struct target *target = tile->call->own;
    struct io_options options = options_of(tile->call);
    const char *path = tile->call->values[PATH].text;
    struct error *error = NULL;
    if (helps(tile->call))
        error = error_wrap(partial_join(target->partial, &options.lent), "%s", path);
    else if (target->partial && !tile->last)
        error = error_wrap(partial_begin(target->partial, &target->plan, &options.lent), "%s", path);
    else if (target->demands.is_folder)
        partial_remove(path);
    return error ? error : io_create(path, &target->stored, &options, &target->writer);
}

/* Scratch holds the writer's own, and then what is converted. */
static struct error *write_part(const struct tile *tile, const struct region *part, void *data, void *scratch)
{
    const struct value *values = tile->call->values;
    const struct target *target = tile->call->own;
    const struct layout *layout = &tile->layout;
    enum dtype dtype = target->stored.dtype;
    if (dtype == layout->dtype)
        return io_write(target->writer, part, data, scratch);
    void *converted = (char *)scratch + target->demands.scratch;
    size_t count = region_count(layout, part);
    size_t fit = convert_elements(layout->dtype, data, dtype, converted, count, values[CLIP].integer);
    if (fit < count)
        return error_new(
            CLSCHED_FAILED, "%s: the value %s at %s does not fit %s; choose another dtype, or set clip",
            values[PATH].text, element_text(layout->dtype, data, fit).text,
            layout_position_text(layout, region_index(layout, part, fit)).text, DTYPES[dtype].name);
    return io_write(target->writer, part, converted, scratch);
}

/* Plain writes to one file wait for each other in the kernel, so a few workers convert enough to keep it
 * busy. */
static struct share_work work_for(const struct target *target, const struct layout *layout,
                                  const struct region *tile)
{
    bool converts = target->stored.dtype != layout->dtype, encodes = target->demands.scratch > 0;
    return (struct share_work){"write",
                               write_part,
                               .fills = false,
                               layout,
                               *tile,
                               target->demands.chunk,
                               converts || encodes ? PART_BYTES : layout_bytes(layout),
                               target->demands.scratch,
                               converts ? DTYPES[target->stored.dtype].size : 0,
                               encodes ? target->workers : MIN(target->workers, converts ? 3 : 1)};
}

static size_t write_scratch(const struct op_call *call, const struct layout *layout,
                            const struct region *tile)
{
    struct share_work work = work_for(call->own, layout, tile);
    return shares_scratch(&work);
}

static struct error *write_tile(const struct tile *tile)
{
    struct share_work work = work_for(tile->call->own, &tile->layout, &tile->region);
    return shares_run(&work, tile);
}

/* The owner's last commits the file. */
static struct error *count_tile(const struct tile *tile)
{
    struct target *target = tile->call->own;
    if (tile->is_had)
        io_skip(target->writer, &tile->region);
    if (!tile->last || helps(tile->call)) {
        struct error *error =
            target->partial && !tile->is_had ? partial_note(target->partial, tile->index) : NULL;
        return error || !tile->last ? error : partial_save(target->partial);
    }
    struct io_writer *writer = target->writer;
    target->writer = NULL;
    return io_commit(writer);
}

static struct error *write_text(const struct tile *tile)
{
    struct output output = {0};
    struct error *error = output_open(&output, tile->call->values[PATH].text, op_output_rules(tile->call));
    if (!error)
        error = output_append(&output, tile->data, tile->count - 1);
    if (!error)
        error = output_commit(&output);
    output_discard(&output);
    return error;
}

static struct error *write_describe(struct op_call *call, struct layout *result)
{
    (void)result;
    const char *path = call->values[PATH].text;
    struct layout stored = stored_layout(call, &call->inputs[0]->layout);
    struct io_options options = options_of(call);
    if (!stored.is_text)
        return io_check_output(path, &stored, &options);
    if (io_classify(path, false) == IO_IMAGE)
        return error_new(CLSCHED_FAILED, "%s: '%s' is text, not a .npy array, so it makes no image", path,
                         call->input_ids[0]);
    return NULL;
}

static struct disk_use write_disk(const struct op_call *call)
{
    struct layout stored = stored_layout(call, &call->inputs[0]->layout);
    struct io_options options = options_of(call);
    bool is_plain = stored.is_text || io_output_demands(call->values[PATH].text, &stored, &options).is_plain;
    return (struct disk_use){layout_bytes(&stored), is_plain ? layout_bytes(&stored) : 0};
}

static struct error *write_submit(struct op_call *call)
{
    const struct layout *layout = &call->inputs[0]->layout;
    if (layout->is_text)
        return op_consume(call, &(struct tile_sink){"write", write_text, .unit = {layout->shape[0]}});
    struct target *target = call->own = calloc(1, sizeof *target);
    if (!target)
        return error_no_memory();
    struct io_options options = options_of(call);
    target->stored = stored_layout(call, layout);
    target->demands = io_output_demands(call->values[PATH].text, &target->stored, &options);
    target->workers = (size_t)call->work->budgets->workers;
    if (target->demands.is_folder && call->print) {
        enum partial_use use = helps(call)         ? PARTIAL_HELP
                               : call->run->resume ? PARTIAL_RESUME
                                                   : PARTIAL_AFRESH;
        struct error *error = partial_open(call->values[PATH].text, &target->stored, options, call->print,
                                           use, &target->partial);
        if (error)
            return error;
    }
    if (helps(call) && !(target->partial && partial_plan(target->partial)))
        return NULL;
    struct tile_sink tiles = {"write",
                              write_tile,
                              write_scratch,
                              .start = create,
                              .merge = count_tile,
                              .parallel = !target->demands.is_plain || target->demands.is_folder ||
                                          target->stored.dtype != layout->dtype,
                              .partial = target->partial,
                              .plan = &target->plan,
                              .dealer = target->partial ? call->dealer : NULL};
    memcpy(tiles.unit, target->demands.chunk, sizeof tiles.unit);
    return op_consume(call, &tiles);
}

/* A writer is left only by a helper, or if a tile failed or never came. */
static struct error *write_settle(struct op_call *call, bool succeeded)
{
    (void)succeeded;
    struct target *target = call->own;
    if (target) {
        io_discard(target->writer);
        partial_close(target->partial);
    }
    free(target);
    call->own = NULL;
    return NULL;
}

const struct op OP_WRITE = {
    .name = "write",
    .help = "Writes an image, in the format that the extension names.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = 1,
    .is_sink = true,
    .takes_text = true,
    .check = write_check,
    .describe = write_describe,
    .disk = write_disk,
    .submit = write_submit,
    .settle = write_settle,
};
