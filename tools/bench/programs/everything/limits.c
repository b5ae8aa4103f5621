/* What the machine can do with nothing of ours in the way. */
#include "everything.h"

#include "../raw.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/host.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PART = 4 << 20, MOST_THREADS = 256 };

struct rig {
    struct raw raw;
    size_t bytes;
    cl_mem mems[2];
    struct pinned host[2];
    int fd, threads;
    void (*part)(const struct rig *rig, size_t at);
    atomic_size_t next;
};

static void *take_parts(void *state)
{
    struct rig *rig = state;
    for (size_t at; (at = atomic_fetch_add(&rig->next, PART)) < rig->bytes;)
        rig->part(rig, at);
    return NULL;
}

static void on_threads(void *state, long count)
{
    struct rig *rig = state;
    pthread_t threads[MOST_THREADS];
    for (; count > 0; count--) {
        rig->next = 0;
        for (int i = 0; i < rig->threads; i++)
            if (pthread_create(&threads[i], NULL, take_parts, rig) != 0)
                die("cannot start a thread");
        for (int i = 0; i < rig->threads; i++)
            pthread_join(threads[i], NULL);
    }
}

static void copy_part(const struct rig *rig, size_t at)
{
    memcpy((char *)rig->host[1].host + at, (char *)rig->host[0].host + at, PART);
}

static void read_part(const struct rig *rig, size_t at)
{
    must(file_read_at(rig->fd, (char *)rig->host[1].host + at, PART, at));
}

static void write_part(const struct rig *rig, size_t at)
{
    must(file_write_at(rig->fd, (char *)rig->host[0].host + at, PART, at));
}

static void write_part_as_file(const struct rig *rig, size_t at)
{
    char name[64];
    snprintf(name, sizeof name, "limit/%zu", at);
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
    must(file_write_at(fd, (char *)rig->host[0].host + at, PART, 0));
    close(fd);
}

static double rate_of_parts(struct rig *rig, void (*part)(const struct rig *, size_t), int threads)
{
    rig->part = part;
    rig->threads = MIN(threads, MOST_THREADS);
    return (double)rig->bytes / seconds_each(on_threads, rig, 1, REPEATS);
}

/* Each time into new files, of which the last stays open. */
static double rate_of_writing(struct rig *rig, void (*part)(const struct rig *, size_t), int threads)
{
    double least = 1e9;
    rig->part = part;
    rig->threads = MIN(threads, MOST_THREADS);
    for (int i = 0; i < REPEATS; i++) {
        if (rig->fd > 0)
            close(rig->fd);
        run_timed("rm -rf limit && mkdir limit");
        rig->fd = open("limit/whole", O_RDWR | O_CREAT, 0666);
        double start = clock_now();
        on_threads(rig, 1);
        least = MIN(least, clock_now() - start);
    }
    return (double)rig->bytes / least;
}

static void copy_on_device(void *state, long count)
{
    struct rig *rig = state;
    for (; count > 0; count--)
        MUST_CL(clEnqueueCopyBuffer, rig->raw.device.queues[COMPUTE_QUEUE], rig->mems[0], rig->mems[1], 0, 0,
                rig->bytes, 0, NULL, NULL);
    raw_finish(&rig->raw);
}

static void upload(void *state, long count)
{
    struct rig *rig = state;
    for (; count > 0; count--)
        raw_write(&rig->raw, rig->mems[0], rig->bytes, rig->host[0].host);
    raw_finish(&rig->raw);
}

static void launch(void *state, long count)
{
    struct rig *rig = state;
    for (; count > 0; count--) {
        raw_launch(&rig->raw, rig->mems[0], 1, NULL, NULL);
        raw_finish(&rig->raw);
    }
}

struct limits limits_measure(void)
{
    struct limits limits = {tested_device()->info.gpu, host_cores()};
    struct rig rig = {.bytes = limits.gpu ? GIB : 256 * MIB};
    raw_open(&rig.raw, "kernel void none(global int *x) {}", "none");
    for (int i = 0; i < 2; i++) {
        rig.mems[i] = raw_buffer(&rig.raw, rig.bytes);
        rig.host[i] = raw_pinned(&rig.raw.device, rig.bytes);
    }
    limits.memory = 2 * rate_of_parts(&rig, copy_part, limits.cores);
    limits.device =
        limits.gpu ? 2 * (double)rig.bytes / seconds_each(copy_on_device, &rig, 10, REPEATS) : limits.memory;
    limits.bus = limits.gpu ? (double)rig.bytes / seconds_each(upload, &rig, 2, REPEATS) : limits.memory / 2;
    limits.launch = seconds_each(launch, &rig, 200, REPEATS);
    limits.write_files = rate_of_writing(&rig, write_part_as_file, limits.cores);
    limits.write = rate_of_writing(&rig, write_part, 1);
    limits.read = rate_of_parts(&rig, read_part, limits.cores);
    limits.pipe = (double)rig.bytes / run_timed("cat limit/whole | cat >limit/piped");
    close(rig.fd);
    run_timed("rm -r limit");
    for (int i = 0; i < 2; i++) {
        clReleaseMemObject(rig.mems[i]);
        pinned_destroy(&rig.host[i], true);
        munmap(rig.host[i].host, rig.bytes);
    }
    raw_close(&rig.raw);
    limits.start_up = 1e9;
    for (int i = 0; i <= REPEATS; i++) {
        double seconds = run_timed("bench-start-raw");
        limits.start_up = MIN(limits.start_up, seconds);
    }
    return limits;
}

/* What the cores do adds up. A GPU, its bus, and the one thread that can write a file or feed a pipe work
 * beside them. */
struct limit limit_of(const struct limits *limits, const struct demand *demand, bool as_process)
{
    struct {
        struct limit limit;
        double share_of_cores;
    } parts[] = {
        {{demand->device / limits->device, "copy"}, !limits->gpu},
        {{demand->bus / limits->bus, "bus"}, !limits->gpu},
        {{demand->memory / limits->memory, "memory"}, 1},
        {{demand->read / limits->read, "reading"}, 1},
        {{demand->write / limits->write, "writing"}, 1.0 / limits->cores},
        {{demand->write_files / limits->write_files, "writing"}, 1},
        {{demand->pipe / limits->pipe, "pipe"}, 0},
        {{demand->codec_seconds, "codec"}, 1},
    };
    struct limit largest = {0},
                 fixed = {as_process ? limits->start_up : limits->launch, as_process ? "start-up" : "launch"};
    double on_cores = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        on_cores += parts[i].limit.seconds * parts[i].share_of_cores;
        largest = parts[i].limit.seconds > largest.seconds ? parts[i].limit : largest;
    }
    return (struct limit){fixed.seconds + MAX(largest.seconds, on_cores),
                          fixed.seconds > largest.seconds ? fixed.name : largest.name};
}
