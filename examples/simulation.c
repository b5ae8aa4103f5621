/* A kernel steps a field while four workers analyse the states before it. Run it in this folder. */
#include <clsched/clsched.h>
#include <stdio.h>

enum { N = 1000000, STEPS = 100 };

static int analyse(clsched_call *call, void *result)
{
    const float *field = clsched_call_data(call, 0);
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += field[i];
    *(double *)result = sum / N;
    return 0;
}

int main(void)
{
    static double means[STEPS];
    clsched *s = clsched_open(CLSCHED_OPTIONS(.workers = 4));
    clsched_kernel *advance = clsched_kernel_from_file(s, "advance.cl", "advance");
    clsched_buffer *field = clsched_buffer_new(s, N * sizeof(float), NULL);
    for (int i = 0; i < STEPS; i++) {
        clsched_submit(s, CLSCHED_TASK(.kernel = advance, .global = {N},
                                       CLSCHED_ARGS(CLSCHED_INOUT(field), CLSCHED_FLOAT(0.01F))));
        clsched_submit(s, CLSCHED_TASK(.host = analyse, .user = &means[i], CLSCHED_ARGS(CLSCHED_IN(field))));
    }
    int status = clsched_wait(s);
    if (status)
        fprintf(stderr, "%s\n", clsched_error(s));
    for (int i = 0; i < STEPS && !status; i++)
        printf("%.4f\n", means[i]);
    clsched_close(s);
    return status != 0;
}
