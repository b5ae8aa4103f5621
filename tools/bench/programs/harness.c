#include "harness.h"

#include "base/clock.h"
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct error *error = error_from_list(CLSCHED_FAILED, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", error->message);
    _Exit(2); /* exit handlers could wait for threads that are still at work */
}

long argument(int argc, char **argv, int i, const char *usage)
{
    char *end = NULL;
    long value = i < argc ? strtol(argv[i], &end, 10) : 0;
    if (value < 1 || *end)
        die("usage: %s %s", argv[0], usage);
    return value;
}

void *allocate(long count, unsigned long size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        die("out of memory");
    return memory;
}

void report(const char *name, double value)
{
    printf("%s %.12g\n", name, value);
}

void report_text(const char *name, const char *text)
{
    printf("%s %s\n", name, text);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double seconds_each(workload *run, void *state, long count, int repeats)
{
    double *seconds = allocate(repeats, sizeof *seconds);
    run(state, (count + 9) / 10);
    for (int i = 0; i < repeats; i++) {
        double start = clock_now();
        run(state, count);
        seconds[i] = clock_now() - start;
    }
    qsort(seconds, (size_t)repeats, sizeof *seconds, ascending);
    double median = seconds[repeats / 2];
    free(seconds);
    return median / (double)count;
}

void spin_until(double deadline)
{
    while (clock_now() < deadline)
        continue;
}
