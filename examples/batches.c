/* Batches: load, compute on a device, report in order. The next batch is copied and computed meanwhile. */
#include <clsched/clsched.h>
#include <stdio.h>

enum { N = 1 << 20, BATCHES = 20 };

static const char SQUARE[] =
    "kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";

static int load(clsched_call *call, void *user)
{
    (void)user;
    int *values = clsched_call_data(call, 0), batch = *(int *)clsched_call_data(call, 1);
    for (int i = 0; i < N; i++)
        values[i] = batch + i % 2;
    return 0;
}

static int report(clsched_call *call, void *file)
{
    const int *values = clsched_call_data(call, 0);
    return fprintf(file, "%d\n", values[0] + values[N - 1]) < 0;
}

int main(void)
{
    clsched *s = clsched_open(NULL);
    clsched_kernel *square = clsched_kernel_from_source(s, SQUARE, "square");
    clsched_lane *in_order = clsched_lane_new(s);
    for (int i = 0; i < BATCHES; i++) {
        clsched_buffer *batch = clsched_buffer_new(s, N * sizeof(int), NULL);
        clsched_submit(s, CLSCHED_TASK(.host = load, CLSCHED_ARGS(CLSCHED_OUT(batch), CLSCHED_INT(i))));
        clsched_submit(s, CLSCHED_TASK(.kernel = square, .global = {N}, CLSCHED_ARGS(CLSCHED_INOUT(batch))));
        clsched_submit(s, CLSCHED_TASK(.host = report, .user = stdout, .lane = in_order,
                                       CLSCHED_ARGS(CLSCHED_IN(batch))));
        clsched_buffer_release(batch);
    }
    int status = clsched_wait(s);
    if (status)
        fprintf(stderr, "%s\n", clsched_error(s));
    clsched_close(s);
    return status != 0;
}
