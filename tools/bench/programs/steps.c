/* A simulation whose state is analysed on the host after every step: clsched, and a serial loop. */
#include "base/clock.h"
#include "base/util.h"
#include "load.h"
#include "ours.h"

#include <stdlib.h>
#include <string.h>

enum { ITEMS = 1000000, BYTES = ITEMS * sizeof(float), WORKERS = 4, SERIAL_STEPS = 60 };

struct finding {
    uint32_t sum;
    float last;
    double seconds;
};

struct simulation {
    struct load load;
    float *start;
    struct finding *findings; /* one for each step */
};

struct serial {
    struct simulation simulation;
    struct raw *raw;
    cl_mem mem;
    struct pinned snapshot;
};

struct overlapped {
    struct simulation simulation;
    clsched *s;
};

/* Reads the whole snapshot, and then computes until it has taken as long as WORKERS kernels. */
static void analyse(const struct simulation *simulation, long step, const void *snapshot)
{
    double start = clock_now();
    const uint32_t *words = snapshot;
    struct finding finding = {.last = ((const float *)snapshot)[ITEMS - 1]};
    for (size_t i = 0; i < ITEMS; i++)
        finding.sum += words[i];
    spin_until(start + WORKERS * simulation->load.seconds);
    finding.seconds = clock_now() - start;
    simulation->findings[step] = finding;
}

static void run_serial(void *state, long steps)
{
    struct serial *serial = state;
    memcpy(serial->snapshot.host, serial->simulation.start, BYTES);
    raw_write(serial->raw, serial->mem, BYTES, serial->snapshot.host);
    for (long step = 0; step < steps; step++) {
        raw_launch(serial->raw, serial->mem, ITEMS, NULL, NULL);
        raw_read(serial->raw, serial->mem, BYTES, serial->snapshot.host);
        analyse(&serial->simulation, step, serial->snapshot.host);
    }
}

static int analyse_task(clsched_call *call, void *user)
{
    analyse(user, *(const int64_t *)clsched_call_data(call, 1), clsched_call_data(call, 0));
    return 0;
}

static void run_overlapped(void *state, long steps)
{
    struct overlapped *ours = state;
    clsched_kernel *kernel = load_kernel(ours->s);
    clsched_buffer *field = clsched_buffer_new(ours->s, BYTES, ours->simulation.start);
    for (long step = 0; step < steps; step++) {
        load_submit(ours->s, kernel, &ours->simulation.load, field);
        clsched_submit(ours->s, CLSCHED_TASK(.host = analyse_task, .user = &ours->simulation,
                                             CLSCHED_ARGS(CLSCHED_IN(field), CLSCHED_LONG(step))));
    }
    clsched_buffer_release(field);
    ours_wait(ours->s);
}

static struct simulation simulation_new(struct load load, long steps)
{
    struct simulation simulation = {load, allocate(ITEMS, sizeof(float)),
                                    allocate(steps, sizeof(struct finding))};
    for (long i = 0; i < ITEMS; i++)
        simulation.start[i] = load_seed(i);
    return simulation;
}

static void simulation_free(struct simulation *simulation)
{
    free(simulation->start);
    free(simulation->findings);
}

static struct simulation time_serial(double kernel_seconds, long steps)
{
    struct raw raw;
    load_open(&raw);
    struct serial serial = {simulation_new(load_calibrate(&raw, ITEMS, kernel_seconds), steps), &raw,
                            raw_buffer(&raw, BYTES), raw_pinned(&raw.device, BYTES)};
    report("serial", seconds_each(run_serial, &serial, steps, 1));
    report("kernel", serial.simulation.load.seconds);

    /* The limit takes the fastest analysis of this loop, so that no disturbance can lower it. */
    double analysis = serial.simulation.findings[0].seconds;
    for (long step = 1; step < steps; step++)
        analysis = MIN(analysis, serial.simulation.findings[step].seconds);
    report("analysis", analysis);
    report("limit", MAX(serial.simulation.load.seconds, analysis / WORKERS));

    pinned_destroy(&serial.snapshot, true);
    clReleaseMemObject(serial.mem);
    raw_close(&raw);
    return serial.simulation;
}

/* The serial loop vouches for whole snapshots as far as it went, and the host for one value of each. */
static void check(const struct simulation *ours, long steps, const struct simulation *serial,
                  long serial_steps)
{
    float last = ours->start[ITEMS - 1];
    for (long step = 0; step < steps; step++) {
        last = load_on_host(&ours->load, last);
        if (ours->findings[step].last != last ||
            (step < serial_steps && ours->findings[step].sum != serial->findings[step].sum))
            die("the analysis of step %ld saw a wrong snapshot", step);
    }
}

int main(int argc, char **argv)
{
    const char *usage = "KERNEL_MICROSECONDS STEPS REPEATS";
    double kernel_seconds = 1e-6 * (double)argument(argc, argv, 1, usage);
    long steps = argument(argc, argv, 2, usage), serial_steps = MIN(steps, SERIAL_STEPS);
    int repeats = (int)argument(argc, argv, 3, usage);

    struct simulation serial = time_serial(kernel_seconds, serial_steps);
    struct overlapped ours = {simulation_new(serial.load, steps), ours_open(WORKERS)};
    report("clsched", seconds_each(run_overlapped, &ours, steps, repeats));
    clsched_close(ours.s);

    check(&ours.simulation, steps, &serial, serial_steps);
    simulation_free(&ours.simulation);
    simulation_free(&serial);
    return 0;
}
