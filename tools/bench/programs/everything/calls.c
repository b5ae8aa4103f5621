/* What only C can call: the arrays' own functions, the collectives, and the three kinds of task. */
#include "everything.h"

#include <clsched/opencl.h>
#include <string.h>

static clsched_array *copy_in(const struct inputs *inputs)
{
    return clsched_array_new(inputs->s, &inputs->layout, inputs->values);
}

static clsched_array *copy_out(const struct inputs *inputs)
{
    clsched_array_read(inputs->a, NULL, inputs->values);
    return NULL;
}

static clsched_array *crop(const struct inputs *inputs)
{
    return clsched_array_crop(inputs->a, CLSCHED_REGION({1, 1, 1}));
}

static clsched_array *sum(const struct inputs *inputs)
{
    return clsched_reduce(inputs->a, "sum");
}

static clsched_array *largest(const struct inputs *inputs)
{
    return clsched_reduce(inputs->a, "max");
}

static clsched_array *stencil(const struct inputs *inputs)
{
    static const char SOURCE[] =
        "kernel void deeper(global float *out, global const float *in, long8 shape, long8 origin) {"
        "    long z = get_global_id(2), plane = shape.s0 * shape.s1, i = z * plane + get_global_id(1) * "
        "shape.s0 + get_global_id(0);"
        "    if (z > 0 && z < shape.s2 - 1) out[i] = (in[i - plane] + in[i] + in[i + plane]) / 3; }";
    return clsched_stencil(inputs->s, CLSCHED_STENCIL(clsched_kernel_from_source(inputs->s, SOURCE, "deeper"),
                                                      {inputs->a}, .halo = {1}));
}

static int clear_cell(clsched_call *call, const clsched_region *cell, void *data, void *user)
{
    (void)call, (void)user;
    memset(data, 0, cell->shape[0] * cell->shape[1] * cell->shape[2] * sizeof(float));
    return 0;
}

static clsched_array *cells(const struct inputs *inputs)
{
    return clsched_cells(inputs->s, CLSCHED_CELLS(.layout = inputs->layout, .function = clear_cell));
}

static clsched_array *scatter(const struct inputs *inputs)
{
    clsched_scatter(inputs->a);
    return NULL;
}

static clsched_array *broadcast(const struct inputs *inputs)
{
    clsched_broadcast(inputs->a);
    return NULL;
}

static clsched_array *gather(const struct inputs *inputs)
{
    clsched_gather(inputs->a, 0);
    return NULL;
}

static clsched_array *all_gather(const struct inputs *inputs)
{
    clsched_all_gather(inputs->a);
    return NULL;
}

static clsched_array *all_reduce(const struct inputs *inputs)
{
    return clsched_all_reduce((clsched_array *[]){inputs->a, inputs->a}, 2, "max");
}

/* ---- Tasks, each of which copies a tile ---- */

static int copy_on_host(clsched_call *call, void *user)
{
    (void)user;
    memcpy(clsched_call_data(call, 0), clsched_call_data(call, 1), clsched_call_size(call, 0));
    return 0;
}

static int enqueue_copy(clsched_call *call, void *user)
{
    (void)user;
    return clEnqueueCopyBuffer(clsched_call_queue(call), clsched_call_mem(call, 1), clsched_call_mem(call, 0),
                               0, 0, clsched_call_size(call, 0), 0, NULL, NULL);
}

static clsched_array *copy_tiles(const struct inputs *inputs, clsched_task task)
{
    for (size_t i = 0; i < clsched_array_tiles(inputs->a); i++) {
        clsched_buffer *from = clsched_array_tile(inputs->a, i).buffer,
                       *to = clsched_buffer_new(inputs->s, clsched_buffer_size(from), NULL);
        size_t count = clsched_buffer_size(from) / sizeof(float);
        clsched_arg args[] = {CLSCHED_OUT(to), CLSCHED_IN(from), CLSCHED_ULONG(count)};
        task.args = args;
        task.arg_count = COUNT_OF(args);
        task.global[0] = task.kernel ? round_up(count, 256) : 0;
        clsched_submit(inputs->s, &task);
        clsched_buffer_release(to);
    }
    return NULL;
}

static clsched_array *kernel_task(const struct inputs *inputs)
{
    static const char SOURCE[] = "kernel void copy(global float *to, global const float *from, ulong count) {"
                                 "    size_t i = get_global_id(0); if (i < count) to[i] = from[i]; }";
    return copy_tiles(inputs, (clsched_task){clsched_kernel_from_source(inputs->s, SOURCE, "copy")});
}

static clsched_array *host_task(const struct inputs *inputs)
{
    return copy_tiles(inputs, (clsched_task){.host = copy_on_host});
}

static clsched_array *enqueue_task(const struct inputs *inputs)
{
    return copy_tiles(inputs, (clsched_task){.enqueue = enqueue_copy});
}

const struct bench_case CALL_CASES[] = {
    {"array from memory", ON_HOST, .call = copy_in},
    {"array to memory", ON_HOST, .traffic = 4, .only_float32 = true, .call = copy_out},
    {"crop", ON_HOST, .call = crop},
    {"reduce sum", ON_DEVICE, .call = sum},
    {"reduce max", ON_DEVICE, .call = largest},
    {"stencil", ON_DEVICE, .only_float32 = true, .call = stencil},
    {"cells", ON_HOST, .only_float32 = true, .call = cells},
    {"scatter", COLLECTS, .traffic = 1, .call = scatter},
    {"broadcast", COLLECTS, .traffic = 2, .call = broadcast},
    {"gather", COLLECTS, .traffic = 1, .call = gather},
    {"all gather", COLLECTS, .traffic = 2, .call = all_gather},
    {"all reduce", COLLECTS, .traffic = 2, .call = all_reduce},
    {"kernel task", ON_DEVICE, .traffic = 4, .only_float32 = true, .call = kernel_task},
    {"host task", ON_HOST, .traffic = 4, .only_float32 = true, .call = host_task},
    {"enqueue task", ON_DEVICE, .traffic = 4, .only_float32 = true, .call = enqueue_task},
    {NULL},
};
