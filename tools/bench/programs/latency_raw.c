/* Chained tiny kernels, and kernels that alternate with host work, on one OpenCL queue without events. */
#include "counter.h"
#include "raw.h"

struct bench {
    struct raw raw;
    cl_mem counter;
    struct pinned pinned;
};

static void chain(void *state, long count)
{
    struct bench *b = state;
    for (long i = 0; i < count; i++)
        raw_launch(&b->raw, b->counter, 1, NULL, NULL);
    raw_finish(&b->raw);
}

static void rounds(void *state, long count)
{
    struct bench *b = state;
    for (long i = 0; i < count; i++) {
        raw_launch(&b->raw, b->counter, 1, NULL, NULL);
        raw_read(&b->raw, b->counter, sizeof(uint32_t), b->pinned.host);
        counter_on_host(b->pinned.host);
        raw_write(&b->raw, b->counter, sizeof(uint32_t), b->pinned.host);
    }
    raw_finish(&b->raw);
}

int main(int argc, char **argv)
{
    uint32_t result;
    struct bench b;
    raw_open(&b.raw, COUNTER_SOURCE, COUNTER_KERNEL);
    b.counter = raw_buffer(&b.raw, sizeof result);
    b.pinned = raw_pinned(&b.raw.device, sizeof result);
    counter_time(argc, argv, chain, rounds, &b);
    raw_read(&b.raw, b.counter, sizeof result, &result);
    report("result", result);
    pinned_destroy(&b.pinned, true);
    clReleaseMemObject(b.counter);
    raw_close(&b.raw);
    return 0;
}
