#include "load.h"

#include "base/random.h"
#include "harness.h"

#include <math.h>

static const char SOURCE[] = "kernel void load(global float *values, uint rounds)\n"
                             "{\n"
                             "    float x = values[get_global_id(0)];\n"
                             "    for (uint i = 0; i < rounds; i++)\n"
                             "        x = 3.9f * x * (1 - x);\n"
                             "    values[get_global_id(0)] = x;\n"
                             "}\n";

struct trial {
    struct raw *raw;
    cl_mem mem;
    size_t items;
};

void load_open(struct raw *raw)
{
    raw_open(raw, SOURCE, "load");
}

static void launch_back_to_back(void *state, long count)
{
    struct trial *trial = state;
    for (long i = 0; i < count; i++)
        raw_launch(trial->raw, trial->mem, trial->items, NULL, NULL);
    raw_finish(trial->raw);
}

static void time_load(struct trial *trial, struct load *load, long launches, int repeats)
{
    MUST_CL(clSetKernelArg, trial->raw->kernel, 1, sizeof load->rounds, &load->rounds);
    load->seconds = seconds_each(launch_back_to_back, trial, launches, repeats);
}

struct load load_calibrate(struct raw *raw, size_t items, double seconds)
{
    struct trial trial = {raw, raw_buffer(raw, items * sizeof(float)), items};
    struct load load = {.items = items, .rounds = 1};
    /* A GPU's clock depends on the data's bits, so the trial must not run on zeros. */
    float seed = load_seed(0);
    MUST_CL(clEnqueueFillBuffer, raw->device.queues[COMPUTE_QUEUE], trial.mem, &seed, sizeof seed, 0,
            items * sizeof seed, 0, NULL, NULL);

    /* A launch has a fixed cost, so the proportion is only approached. */
    long launches = lround(ceil(0.02 / seconds));
    for (int i = 0; i < 8; i++) {
        time_load(&trial, &load, launches, 1);
        load.rounds = (cl_uint)fmax(round(load.rounds * seconds / load.seconds), 1);
    }
    time_load(&trial, &load, 4 * launches, REPEATS);
    clReleaseMemObject(trial.mem);
    return load;
}

clsched_kernel *load_kernel(clsched *s)
{
    return clsched_kernel_from_source(s, SOURCE, "load");
}

void load_submit(clsched *s, clsched_kernel *kernel, const struct load *load, clsched_buffer *buffer)
{
    clsched_submit(s,
                   CLSCHED_TASK(.kernel = kernel, .global = {load->items}, .local = {raw_group(load->items)},
                                CLSCHED_ARGS(CLSCHED_INOUT(buffer), CLSCHED_UINT(load->rounds))));
}

float load_seed(long index)
{
    uint64_t state = (uint64_t)index;
    return (float)(0.1 + 0.8 * random_unit(&state));
}

float load_on_host(const struct load *load, float x)
{
    for (cl_uint i = 0; i < load->rounds; i++)
        x = 3.9F * x * (1 - x);
    return x;
}
