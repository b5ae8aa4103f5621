/* Chained tiny kernels, and kernels that alternate with host tasks, on clsched. */
#include "counter.h"
#include "ours.h"

struct bench {
    clsched *s;
    clsched_kernel *kernel;
    clsched_buffer *counter;
};

static int on_host(clsched_call *call, void *user)
{
    (void)user;
    counter_on_host(clsched_call_data(call, 0));
    return 0;
}

static void launch(struct bench *b)
{
    clsched_submit(b->s, CLSCHED_TASK(.kernel = b->kernel, .global = {1}, .local = {1},
                                      CLSCHED_ARGS(CLSCHED_INOUT(b->counter))));
}

static void chain(void *state, long count)
{
    struct bench *b = state;
    for (long i = 0; i < count; i++)
        launch(b);
    ours_wait(b->s);
}

static void rounds(void *state, long count)
{
    struct bench *b = state;
    for (long i = 0; i < count; i++) {
        launch(b);
        clsched_submit(b->s, CLSCHED_TASK(.host = on_host, CLSCHED_ARGS(CLSCHED_INOUT(b->counter))));
    }
    ours_wait(b->s);
}

int main(int argc, char **argv)
{
    uint32_t result = 0;
    clsched *s = ours_open(0);
    struct bench b = {s, clsched_kernel_from_source(s, COUNTER_SOURCE, COUNTER_KERNEL),
                      clsched_buffer_new(s, sizeof result, &result)};
    report_text("device", clsched_get_device_stats(s, 0).info.name);
    counter_time(argc, argv, chain, rounds, &b);
    clsched_buffer_read(b.counter, &result);
    report("result", result);
    clsched_close(s);
    return 0;
}
