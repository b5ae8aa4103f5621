#include "runtime/trace.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct trace {
    pthread_mutex_t lock;
    FILE *file;
    char *path, *partial; /* no `partial` for a pipe or a device, which is written through */
    double origin;
    atomic_int threads;
};

struct error *trace_open(const char *path, struct trace **trace)
{
    struct trace *self = *trace = calloc(1, sizeof *self);
    if (!self)
        return error_no_memory();
    pthread_mutex_init(&self->lock, NULL);
    self->origin = clock_now();
    struct stat status;
    bool through = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    self->path = strdup(path);
    self->partial =
        through ? NULL : text_format("%s.%d-%" PRIxPTR ".partial", path, getpid(), (uintptr_t)self);
    if (!self->path || (!through && !self->partial))
        return error_no_memory();
    struct error *error = file_make_parents(path);
    if (!error && !(self->file = fopen(through ? path : self->partial, through ? "we" : "wxe")))
        error = error_from_errno("cannot write the trace %s", path);
    if (!error)
        fputs("{\"displayTimeUnit\":\"ms\",\"otherData\":{\"clsched_trace\":1},\"traceEvents\":[\n"
              "{\"ph\":\"M\",\"pid\":0,\"name\":\"process_name\",\"args\":{\"name\":\"host\"}}",
              self->file);
    return error;
}

struct error *trace_finish(struct trace *trace)
{
    if (!trace)
        return NULL;
    struct error *error = NULL;
    pthread_mutex_lock(&trace->lock);
    if (trace->file) {
        bool written = fputs("\n]}\n", trace->file) >= 0 && !ferror(trace->file);
        if (fclose(trace->file) != 0 || !written ||
            (trace->partial && rename(trace->partial, trace->path) != 0))
            error = error_from_errno("cannot write the trace %s", trace->path);
        if (error && trace->partial)
            unlink(trace->partial);
    }
    trace->file = NULL;
    pthread_mutex_unlock(&trace->lock);
    return error;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    error_release(trace_finish(trace));
    free(trace->path);
    free(trace->partial);
    free(trace);
}

static void put_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\')
            fprintf(file, "\\u%04x", *c);
        else
            fputc(*c, file);
    }
    fputc('"', file);
}

static int64_t nanoseconds(double seconds)
{
    return seconds > 0 ? (int64_t)(seconds * 1e9) : 0;
}

/* In microseconds, through integers so that the locale does not matter. */
static void put_time(FILE *file, const char *key, int64_t time)
{
    fprintf(file, ",\"%s\":%" PRId64 ".%03d", key, time / 1000, (int)(time % 1000));
}

/* If this returns a file, the trace stays locked until end_event. */
static FILE *begin_event(struct trace *trace, char phase, struct trace_row row, const char *name)
{
    if (!trace)
        return NULL;
    pthread_mutex_lock(&trace->lock);
    if (!trace->file) {
        pthread_mutex_unlock(&trace->lock);
        return NULL;
    }
    fprintf(trace->file, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase, row.group, row.index);
    put_string(trace->file, name);
    return trace->file;
}

static void end_event(struct trace *trace)
{
    fputc('}', trace->file);
    pthread_mutex_unlock(&trace->lock);
}

static void put_name(struct trace *trace, struct trace_row row, const char *what, const char *name)
{
    FILE *file = begin_event(trace, 'M', row, what);
    if (!file)
        return;
    fputs(",\"args\":{\"name\":", file);
    put_string(file, name);
    fputc('}', file);
    end_event(trace);
}

void trace_name_group(struct trace *trace, int group, const char *name)
{
    put_name(trace, (struct trace_row){group}, "process_name", name);
}

void trace_name_row(struct trace *trace, struct trace_row row, const char *name)
{
    put_name(trace, row, "thread_name", name);
}

/* Only a handle's own threads call this, so a thread never meets two traces. */
struct trace_row trace_thread_row(struct trace *trace, const char *role)
{
    static _Thread_local struct trace_row row;
    if (trace && !row.index) {
        row.index = ++trace->threads;
        trace_name_row(trace, row, role);
    }
    return row;
}

void trace_span(struct trace *trace, struct trace_row row, const char *name, double start, double end,
                size_t bytes)
{
    FILE *file = begin_event(trace, 'X', row, name);
    if (!file)
        return;
    int64_t from = nanoseconds(start - trace->origin), to = nanoseconds(end - trace->origin);
    put_time(file, "ts", from);
    put_time(file, "dur", to > from ? to - from : 0);
    if (bytes)
        fprintf(file, ",\"args\":{\"bytes\":%zu}", bytes);
    end_event(trace);
}

void trace_counter(struct trace *trace, int group, const char *name, size_t bytes)
{
    FILE *file = begin_event(trace, 'C', (struct trace_row){group}, name);
    if (!file)
        return;
    put_time(file, "ts", nanoseconds(clock_now() - trace->origin));
    fprintf(file, ",\"args\":{\"bytes\":%zu}", bytes);
    end_event(trace);
}
