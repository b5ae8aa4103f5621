/* Functions for the `host` op. */
#include <clsched/clsched.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

CLSCHED_API clsched_function first, add_step, count_calls, meet, hang;

/* in: ints, out: an int */
int first(clsched_call *call, void *user)
{
    (void)user;
    *(int *)clsched_call_data(call, 1) += *(const int *)clsched_call_data(call, 0);
    return 0;
}

/* inout: ints, int: the step, int: the step that fails */
int add_step(clsched_call *call, void *user)
{
    (void)user;
    int step = *(const int *)clsched_call_data(call, 1);
    if (step == *(const int *)clsched_call_data(call, 2))
        return clsched_call_fail(call, "it diverged");
    *(int *)clsched_call_data(call, 0) += step;
    return 0;
}

/* out: an int */
int count_calls(clsched_call *call, void *user)
{
    (void)user;
    static atomic_int calls;
    *(int *)clsched_call_data(call, 0) = calls++;
    return 0;
}

static pthread_barrier_t four;

__attribute__((constructor)) static void make_barrier(void)
{
    pthread_barrier_init(&four, NULL, 4);
}

/* Returns only when four calls run at once. */
int meet(clsched_call *call, void *user)
{
    (void)call, (void)user;
    pthread_barrier_wait(&four);
    return 0;
}

/* Opens the pipe `started`, and never returns. */
int hang(clsched_call *call, void *user)
{
    (void)call, (void)user;
    close(open("started", O_WRONLY));
    for (;;)
        pause();
}
