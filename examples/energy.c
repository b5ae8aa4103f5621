/* The analysis of simulation.yaml: the mean square of a field. Its arguments are the graph's `args`. */
#include <clsched/clsched.h>

CLSCHED_API clsched_function energy;

int energy(clsched_call *call, void *user)
{
    (void)user;
    const float *field = clsched_call_data(call, 0);
    size_t count = clsched_call_size(call, 0) / sizeof *field;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)field[i] * field[i];
    *(double *)clsched_call_data(call, 1) = sum / (double)count;
    return 0;
}
