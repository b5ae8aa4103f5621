/* Batch i lives in slot i of a ring, where each slot has pinned memory and a device buffer. Every host thread
 * owns two slots, so that it can fill one while the other is on the device. The main thread makes all OpenCL
 * calls, on three queues joined by events. Nobody sleeps, so no time goes to waking up. */
#include "pipeline.h"

#include "harness.h"

#include <sched.h>
#include <stdlib.h>

struct slot {
    struct pinned pinned;
    cl_mem mem;
    cl_event returned;
    atomic_long produced; /* the batch that it holds, or -1 */
};

struct pipeline {
    struct raw *raw;
    const struct stream *stream;
    struct slot *slots;
    long slot_count, count;
    atomic_long returned;   /* how many batches are back on the host */
    atomic_int next_thread; /* gives each thread its first batch */
};

static void *host_thread(void *state)
{
    struct pipeline *p = state;
    for (long next = p->next_thread++; next < p->count + p->slot_count; next += p->stream->threads) {
        struct slot *slot = &p->slots[next % p->slot_count];
        long previous = next - p->slot_count;
        if (previous >= 0) {
            while (p->returned <= previous)
                sched_yield();
            batch_consume(p->stream, previous, slot->pinned.host);
        }
        if (next < p->count) {
            batch_produce(p->stream, next, slot->pinned.host);
            slot->produced = next;
        }
    }
    return NULL;
}

static void enqueue(struct pipeline *p, struct slot *slot)
{
    cl_command_queue *queues = p->raw->device.queues;
    size_t bytes = p->stream->bytes;
    cl_event uploaded, computed;
    MUST_CL(clEnqueueWriteBuffer, queues[UPLOAD_QUEUE], slot->mem, CL_FALSE, 0, bytes, slot->pinned.host, 0,
            NULL, &uploaded);
    clFlush(queues[UPLOAD_QUEUE]);
    raw_launch(p->raw, slot->mem, p->stream->load.items, uploaded, &computed);
    clFlush(queues[COMPUTE_QUEUE]);
    MUST_CL(clEnqueueReadBuffer, queues[READBACK_QUEUE], slot->mem, CL_FALSE, 0, bytes, slot->pinned.host, 1,
            &computed, &slot->returned);
    clFlush(queues[READBACK_QUEUE]);
    clReleaseEvent(uploaded);
    clReleaseEvent(computed);
}

static bool has_returned(struct slot *slot)
{
    struct error *error = NULL;
    if (!event_is_over(slot->returned, &error))
        return false;
    must(error);
    clReleaseEvent(slot->returned);
    return true;
}

static void drive(struct pipeline *p)
{
    for (long sent = 0; p->returned < p->count;) {
        struct slot *next = &p->slots[sent % p->slot_count];
        if (next->produced == sent) {
            enqueue(p, next);
            sent++;
        } else if (p->returned < sent && has_returned(&p->slots[p->returned % p->slot_count])) {
            p->returned++;
        } else {
            sched_yield();
        }
    }
}

static void run(void *state, long count)
{
    struct pipeline *p = state;
    p->count = count;
    p->returned = 0;
    p->next_thread = 0;
    for (long i = 0; i < p->slot_count; i++)
        p->slots[i].produced = -1;

    int thread_count = p->stream->threads;
    pthread_t *threads = allocate(thread_count, sizeof *threads);
    for (int i = 0; i < thread_count; i++) {
        if (pthread_create(&threads[i], NULL, host_thread, p))
            die("cannot start a thread");
    }
    drive(p);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

double pipeline_time(struct raw *raw, const struct stream *stream, long count)
{
    struct pipeline p = {.raw = raw, .stream = stream, .slot_count = 2L * stream->threads};
    p.slots = allocate(p.slot_count, sizeof *p.slots);
    for (long i = 0; i < p.slot_count; i++) {
        p.slots[i].pinned = raw_pinned(&raw->device, stream->bytes);
        p.slots[i].mem = raw_buffer(raw, stream->bytes);
    }
    double seconds = seconds_each(run, &p, count, REPEATS);
    for (long i = 0; i < p.slot_count; i++) {
        pinned_destroy(&p.slots[i].pinned, true);
        clReleaseMemObject(p.slots[i].mem);
    }
    free(p.slots);
    return seconds;
}
