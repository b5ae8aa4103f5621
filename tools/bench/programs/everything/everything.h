/* bench-everything: each thing that users can call, on inputs drawn from a seed, beside its limit and its
 * peer. It works in the current folder, and any failure ends it. */
#ifndef BENCH_EVERYTHING_H
#define BENCH_EVERYTHING_H

#include "../ours.h"

#include "base/error.h"
#include "base/util.h"

#include <clsched/ops.h>

/* ---- inputs.c ---- */

/* An image `a` and the other inputs of a case, as arrays and as .npy files of their names. */
struct inputs {
    clsched *s;
    clsched_layout layout;
    size_t count, bytes;
    void *values;
    clsched_array *a, *b;
    char text[96]; /* the shapes and the dtype */
};

enum second { NO_SECOND, SECOND_PLANE, SECOND_PSF };

struct inputs inputs_draw(clsched *s, uint64_t seed, double elements, enum second second, bool only_float32);
void inputs_free(struct inputs *inputs);
size_t bytes_of(const clsched_array *array);

/* ---- cases.c and calls.c ---- */

enum kind {
    ON_DEVICE, /* moves its inputs, its result and `traffic` through the device's memory */
    ON_HOST,   /* likewise through the host's */
    PIPES,
    WRITES,
    READS,
    COLLECTS, /* moves its array between two devices; `traffic` is how often */
};

struct bench_case {
    const char *name;
    enum kind kind;
    const char *op;              /* NULL if only `call` stands for it */
    clsched_setting settings[6]; /* "SHAPE" stands for that of `a`; the first is the path, if there is one */
    enum second second;
    double traffic; /* bytes for each element */
    double size;    /* of its large input, against the usual; 0 means 1, and -1 that it has none */
    bool has_no_input, only_float32;
    const char *codec; /* for bench-codec */

    /* In place of clsched_op. Returns a result, or NULL. */
    clsched_array *(*call)(const struct inputs *inputs);
};

/* Both end with a NULL name. */
extern const struct bench_case OP_CASES[], CALL_CASES[];

/* Writes the files that the cases name. */
void cases_write_code(void);

/* ---- limits.c ---- */

/* In bytes a second, and seconds. Copies count what they read and what they write. */
struct limits {
    bool gpu;
    int cores;
    double device, memory, bus, read, write, write_files, pipe;
    double launch, start_up;
};

struct limits limits_measure(void);

/* What a case asks of each, in bytes. */
struct demand {
    double device, memory, bus, read, write, write_files, pipe;
    double codec_seconds;
};

struct limit {
    double seconds;
    const char *name; /* of its largest part */
};

struct limit limit_of(const struct limits *limits, const struct demand *demand, bool as_process);

/* ---- others.c: other processes ---- */

/* Runs a line of ours in the shell, and returns the seconds that it took. */
PRINTF_LIKE(1) double run_timed(const char *format, ...);

/* NaN where the peer has no such case. */
struct peer_times {
    double resident, process, mean;
};

void peer_start(const char *command);
bool peer_make(const char *path); /* from a.npy */
struct peer_times peer_time(const char *name, const char *path, const char *codec);

#endif
