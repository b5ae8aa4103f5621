/* A stream of batches whose upload, kernel, readback and host work take equally long: clsched, and a pipeline
 * written by hand. */
#include "base/util.h"
#include "ours.h"
#include "pipeline.h"

#include <stdlib.h>

struct upload {
    struct raw *raw;
    size_t bytes;
    cl_mem mem;
    struct pinned pinned;
};

struct ours {
    clsched *s;
    struct stream *stream;
};

static void upload_back_to_back(void *state, long count)
{
    struct upload *upload = state;
    for (long i = 0; i < count; i++)
        raw_write(upload->raw, upload->mem, upload->bytes, upload->pinned.host);
    raw_finish(upload->raw);
}

static double upload_seconds(struct raw *raw, size_t bytes)
{
    struct upload upload = {raw, bytes, raw_buffer(raw, bytes), raw_pinned(&raw->device, bytes)};
    double seconds = seconds_each(upload_back_to_back, &upload, (long)divide_up(512 * MIB, bytes), REPEATS);
    pinned_destroy(&upload.pinned, true);
    clReleaseMemObject(upload.mem);
    return seconds;
}

static int produce(clsched_call *call, void *stream)
{
    batch_produce(stream, *(const int64_t *)clsched_call_data(call, 1), clsched_call_data(call, 0));
    return 0;
}

static int consume(clsched_call *call, void *stream)
{
    batch_consume(stream, *(const int64_t *)clsched_call_data(call, 1), clsched_call_data(call, 0));
    return 0;
}

static void run_ours(void *state, long count)
{
    struct ours *ours = state;
    clsched_kernel *kernel = load_kernel(ours->s);
    for (long index = 0; index < count; index++) {
        clsched_buffer *batch = clsched_buffer_new(ours->s, ours->stream->bytes, NULL);
        clsched_submit(ours->s, CLSCHED_TASK(.host = produce, .user = ours->stream,
                                             CLSCHED_ARGS(CLSCHED_OUT(batch), CLSCHED_LONG(index))));
        load_submit(ours->s, kernel, &ours->stream->load, batch);
        clsched_submit(ours->s, CLSCHED_TASK(.host = consume, .user = ours->stream,
                                             CLSCHED_ARGS(CLSCHED_IN(batch), CLSCHED_LONG(index))));
        clsched_buffer_release(batch);
    }
    ours_wait(ours->s);
}

int main(int argc, char **argv)
{
    const char *usage = "MEBIBYTES BATCHES THREADS";
    struct stream stream = {.bytes = MIB * (size_t)argument(argc, argv, 1, usage),
                            .threads = (int)argument(argc, argv, 3, usage)};
    long count = argument(argc, argv, 2, usage);
    stream.results = allocate(count, sizeof *stream.results);

    struct raw raw;
    load_open(&raw);
    stream.host_seconds = upload_seconds(&raw, stream.bytes);
    stream.load = load_calibrate(&raw, stream.bytes / sizeof(float), stream.host_seconds);
    report("upload", stream.host_seconds);
    report("kernel", stream.load.seconds);
    report("raw", pipeline_time(&raw, &stream, count));
    raw_close(&raw);
    batch_check(&stream, count, "the pipeline");

    struct ours ours = {ours_open(stream.threads), &stream};
    report("clsched", seconds_each(run_ours, &ours, count, REPEATS));
    report("peak", (double)clsched_get_stats(ours.s).host_peak_bytes);
    clsched_close(ours.s);
    batch_check(&stream, count, "clsched");
    free(stream.results);
    return 0;
}
