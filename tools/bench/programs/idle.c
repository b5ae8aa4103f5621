/* The share of a core that clsched uses while it waits for long kernels, and while it has nothing to do. */
#include "base/clock.h"
#include "load.h"
#include "ours.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS = 1 << 18, KERNELS = 5 };

static double cpu_seconds(clockid_t clock)
{
    struct timespec used;
    return clock_gettime(clock, &used) ? 0 : (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static bool is_ours(long thread)
{
    char path[64], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/comm", thread);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool named = fgets(name, sizeof name, file) && strncmp(name, "clsched-", strlen("clsched-")) == 0;
    fclose(file);
    return named || thread == getpid();
}

/* Linux's encoding, as in pthread_getcpuclockid. The times in /proc are too coarse for 1% of a second. */
static clockid_t thread_clock(long thread)
{
    return (clockid_t)(~(unsigned)thread << 3 | 6);
}

/* A CPU device runs its kernels on threads of this process, which must not count. */
static double used_seconds(void)
{
    if (tested_device()->info.gpu)
        return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        die("cannot list /proc/self/task");
    double seconds = 0;
    for (struct dirent *entry; (entry = readdir(threads));) {
        long thread = strtol(entry->d_name, NULL, 10);
        if (thread > 0 && is_ours(thread))
            seconds += cpu_seconds(thread_clock(thread));
    }
    closedir(threads);
    return seconds;
}

struct moment {
    double used, time;
};

static struct moment now(void)
{
    return (struct moment){used_seconds(), clock_now()};
}

static double share_since(struct moment start)
{
    struct moment end = now();
    return (end.used - start.used) / (end.time - start.time);
}

/* Calibrating at the full length would take many times as long as the measurement. */
static struct load long_load(double seconds)
{
    struct raw raw;
    load_open(&raw);
    struct load load = load_calibrate(&raw, ITEMS, 5e-3);
    raw_close(&raw);
    load.rounds = (cl_uint)(load.rounds * seconds / load.seconds) + 1;
    return load;
}

int main(int argc, char **argv)
{
    double seconds = 1e-3 * (double)argument(argc, argv, 1, "MILLISECONDS");
    struct load load = long_load(seconds / KERNELS);
    clsched *s = ours_open(0);
    clsched_kernel *kernel = load_kernel(s);
    clsched_buffer *values = clsched_buffer_new(s, ITEMS * sizeof(float), NULL);
    load_submit(s, kernel, &load, values);
    ours_wait(s);

    struct moment start = now();
    for (int i = 0; i < KERNELS; i++) {
        load_submit(s, kernel, &load, values);
        ours_wait(s);
    }
    report("waiting", share_since(start));
    report("kernel", (clock_now() - start.time) / KERNELS);

    start = now();
    struct timespec pause = clock_timespec(seconds);
    nanosleep(&pause, NULL);
    report("idle", share_since(start));
    clsched_close(s);
    return 0;
}
