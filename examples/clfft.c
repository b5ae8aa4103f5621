/* Any OpenCL library can be a stage. Here clFFT finds the frequency of each signal; its plan is a resource,
 * so it is made once for each device. */
#include <clFFT.h>
#include <clsched/opencl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum { N = 64, SIGNALS = 5 };

static int make_plan(clsched_call *call, void *user, void **state)
{
    static pthread_mutex_t baking = PTHREAD_MUTEX_INITIALIZER; /* clFFT plans one at a time */
    cl_command_queue queue = clsched_call_queue(call);
    clfftPlanHandle plan = 0;
    (void)user;
    pthread_mutex_lock(&baking);
    int status = clfftCreateDefaultPlan(&plan, clsched_call_context(call), CLFFT_1D, (size_t[]){N});
    status = status ? status : clfftBakePlan(plan, 1, &queue, NULL, NULL);
    pthread_mutex_unlock(&baking);
    *state = (void *)plan; /* NOLINT(performance-no-int-to-ptr): the handle is all the state there is */
    return status;
}

static void destroy_plan(void *state)
{
    clfftDestroyPlan(&(clfftPlanHandle){(clfftPlanHandle)state});
}

static int transform(clsched_call *call, void *user)
{
    cl_command_queue queue = clsched_call_queue(call);
    cl_mem signal = clsched_call_mem(call, 0);
    (void)user;
    return clfftEnqueueTransform((clfftPlanHandle)clsched_call_resource(call, 1), CLFFT_FORWARD, 1, &queue, 0,
                                 NULL, NULL, &signal, NULL, NULL);
}

int main(void)
{
    static float signals[SIGNALS][N][2];
    clfftSetup(NULL);
    clsched *s = clsched_open(NULL);
    for (int k = 0; k < SIGNALS; k++) {
        for (int i = 0; i < N; i++)
            signals[k][i][0] = cosf(6.2831853F * (float)(3 * (k + 1) * i) / N);
        clsched_buffer *signal = clsched_buffer_adopt(s, sizeof signals[k], signals[k]);
        clsched_submit(s, CLSCHED_TASK(.enqueue = transform,
                                       CLSCHED_ARGS(CLSCHED_INOUT(signal),
                                                    CLSCHED_RESOURCE("fft 64", 0, make_plan, destroy_plan))));
    }
    int status = clsched_wait(s);
    if (status)
        fprintf(stderr, "%s\n", clsched_error(s));
    for (int k = 0; k < SIGNALS && !status; k++)
        for (int i = 0; i < N / 2; i++)
            if (signals[k][i][0] > 1)
                printf("%d\n", i);
    clsched_close(s);
    clfftTeardown();
    return status != 0;
}
