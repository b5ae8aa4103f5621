/* A long run of small host tasks, with a new buffer and a future for every four. */
#include "ours.h"

#include <sys/resource.h>

enum { TASKS_PER_ITEM = 4, FUTURES = 512 };

static int begin(clsched_call *call, void *user)
{
    (void)user;
    *(int64_t *)clsched_call_data(call, 0) = *(const int64_t *)clsched_call_data(call, 1);
    return 0;
}

static int twice(clsched_call *call, void *user)
{
    (void)user;
    *(int64_t *)clsched_call_data(call, 0) *= 2;
    return 0;
}

static int add(clsched_call *call, void *user)
{
    (void)user;
    *(int64_t *)clsched_call_data(call, 0) += *(const int64_t *)clsched_call_data(call, 1);
    return 0;
}

/* Adds four times the index to the total. */
static void submit_item(clsched *s, long index, clsched_buffer *total, clsched_future **future)
{
    clsched_buffer *item = clsched_buffer_new(s, sizeof(int64_t), NULL);
    clsched_submit(s, CLSCHED_TASK(.host = begin, CLSCHED_ARGS(CLSCHED_OUT(item), CLSCHED_LONG(index))));
    for (int i = 0; i < 2; i++)
        clsched_submit(s, CLSCHED_TASK(.host = twice, CLSCHED_ARGS(CLSCHED_INOUT(item))));
    clsched_submit(
        s, CLSCHED_TASK(.host = add, .future = future, CLSCHED_ARGS(CLSCHED_INOUT(total), CLSCHED_IN(item))));
    clsched_buffer_release(item);
}

static void retire(clsched_future *future)
{
    if (future && clsched_future_wait(future))
        die("%s", clsched_future_error(future));
    clsched_future_release(future);
}

static void run(void *s, long items)
{
    int64_t sum = 0;
    clsched_buffer *total = clsched_buffer_new(s, sizeof sum, &sum);
    clsched_future *futures[FUTURES] = {0};
    for (long index = 0; index < items; index++) {
        retire(futures[index % FUTURES]);
        submit_item(s, index, total, &futures[index % FUTURES]);
    }
    for (int i = 0; i < FUTURES; i++)
        retire(futures[i]);
    clsched_buffer_read(total, &sum);
    clsched_buffer_release(total);
    ours_wait(s);
    if (sum != 2 * items * (items - 1))
        die("the tasks' total is wrong");
}

int main(int argc, char **argv)
{
    const char *usage = "TASKS REPEATS";
    long items = (argument(argc, argv, 1, usage) + TASKS_PER_ITEM - 1) / TASKS_PER_ITEM;
    clsched *s = ours_open(0);
    report("task", seconds_each(run, s, items, (int)argument(argc, argv, 2, usage)) / TASKS_PER_ITEM);
    clsched_close(s);

    struct rusage usage_of_process;
    getrusage(RUSAGE_SELF, &usage_of_process);
    report("peak", 1024 * (double)usage_of_process.ru_maxrss);
    return 0;
}
