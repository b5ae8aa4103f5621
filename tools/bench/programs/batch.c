#include "batch.h"

#include "base/clock.h"
#include "harness.h"

#include <math.h>
#include <string.h>
#include <wchar.h>

enum { SAMPLES = 32 };

void batch_produce(const struct stream *stream, long index, void *batch)
{
    /* wmemset is the C library's fast fill for words of this size. */
    _Static_assert(sizeof(wchar_t) == sizeof(float), "a wchar_t holds a float");
    float seed = load_seed(index);
    wchar_t word;
    memcpy(&word, &seed, sizeof word);
    wmemset(batch, word, stream->load.items);
}

void batch_consume(const struct stream *stream, long index, const void *batch)
{
    double deadline = clock_now() + stream->host_seconds;
    const float *values = batch;
    float result = values[0];
    for (size_t i = 1; i <= SAMPLES; i++) {
        if (values[(stream->load.items - 1) * i / SAMPLES] != result)
            result = NAN;
    }
    stream->results[index] = result;
    spin_until(deadline);
}

void batch_check(const struct stream *stream, long count, const char *side)
{
    for (long index = 0; index < count; index++) {
        if (stream->results[index] != load_on_host(&stream->load, load_seed(index)))
            die("%s got batch %ld wrong", side, index);
        stream->results[index] = NAN;
    }
}
