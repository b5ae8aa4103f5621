/* Keeps three times the host budget alive, and prints the first value of each buffer. */
#include <clsched/clsched.h>
#include <stdio.h>

enum { N = 1 << 20, BUFFERS = 24, BUDGET = BUFFERS * N * sizeof(int) / 3 };

int main(void)
{
    static int values[N];
    clsched *s = clsched_open(CLSCHED_OPTIONS(.host_memory = BUDGET));
    clsched_kernel *grow = clsched_kernel_from_source(
        s, "kernel void grow(global int *x, int n) { x[get_global_id(0)] = 2 * x[get_global_id(0)] + n; }",
        "grow");
    clsched_buffer *buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        values[0] = i;
        buffers[i] = clsched_buffer_new(s, sizeof values, values);
    }
    for (int i = 0; i < 3 * BUFFERS; i++)
        clsched_submit(
            s, CLSCHED_TASK(.kernel = grow, .global = {N},
                            CLSCHED_ARGS(CLSCHED_INOUT(buffers[i % BUFFERS]), CLSCHED_INT(i / BUFFERS))));
    for (int i = 0; i < BUFFERS && clsched_buffer_read(buffers[i], values) == 0; i++)
        printf("%d\n", values[0]);
    int status = clsched_wait(s) || clsched_get_stats(s).host_peak_bytes > BUDGET;
    fputs(clsched_error(s), stderr);
    clsched_close(s);
    return status;
}
