/* clsched: write the serial program; it runs overlapped, on all devices, inside fixed memory.
 *
 * Every function is safe from any thread unless its comment says otherwise. Threads that share a buffer
 * order their own calls. A constructor that fails records its error on the handle and returns NULL, and
 * calls that are given that NULL fail in turn, so a program may check once, at clsched_wait. */
#ifndef CLSCHED_CLSCHED_H
#define CLSCHED_CLSCHED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLSCHED_API __attribute__((visibility("default")))

typedef struct clsched clsched;
typedef struct clsched_buffer clsched_buffer;
typedef struct clsched_kernel clsched_kernel;
typedef struct clsched_lane clsched_lane;
typedef struct clsched_future clsched_future;
typedef struct clsched_call clsched_call;
typedef struct clsched_resource clsched_resource; /* see clsched/opencl.h */

/* A status is 0, one of these, or the non-zero value that a task's own function returned. */
enum {
    CLSCHED_FAILED = -2001,    /* bad data, or a task that called clsched_call_fail */
    CLSCHED_INVALID = -2002,   /* a wrong call, kernel or graph */
    CLSCHED_NO_MEMORY = -2003, /* a task exceeds a budget, or an allocation failed */
    CLSCHED_NO_DEVICE = -2004,
    CLSCHED_DRIVER = -2005, /* an OpenCL call failed */
    CLSCHED_IO = -2006,
    CLSCHED_CANCELLED = -2007,
    CLSCHED_PENDING = -2008, /* from a poll or a timed wait: the task has not ended */
    /* Only because a device was retired or its budget lowered: doing the work again may succeed. */
    CLSCHED_DEVICE_CHANGED = -2009,
    CLSCHED_DISK_FULL = -2010, /* or a quota is used up */
};

CLSCHED_API const char *clsched_version(void);

/* ---- The handle ---- */

/* Number `index`, from 0, of `count`. A zeroed one is the whole. */
typedef struct {
    int index, count;
} clsched_share;

/* Zero is the default for every field. */
typedef struct {
    int workers;           /* host threads; default: $CLSCHED_WORKERS, else one a core, at least 2 */
    const char *devices;   /* auto, gpu, cpu, all, or indices such as "0,2"; default: $CLSCHED_DEVICES */
    size_t host_memory;    /* bytes; default: half of RAM or of the cgroup's limit */
    size_t device_memory;  /* bytes for each device; default: 85% of the device's memory */
    bool isolate;          /* one context for each device */
    int window;            /* unfinished tasks at which clsched_submit blocks; default 1024 */
    const char *spill_dir; /* default: $TMPDIR if it is on a disk, else /var/tmp */
    bool profile;          /* take busy_seconds from device timestamps; costs microseconds a task */
    bool scribble;         /* debugging: fill each `out` with 0xFF bytes (NaN) before its task runs */
    const char *trace;     /* a file for a Chrome trace; implies `profile`; default: $CLSCHED_TRACE */

    /* For processes that divide a machine's devices: the selected GPUs, or else CPUs, are dealt out among the
     * shares, and the budget of a device that several get is divided. */
    clsched_share device_share;
} clsched_options;

#define CLSCHED_OPTIONS(...) (&(const clsched_options){__VA_ARGS__})

/* `options` may be NULL. A handle that could not start (no device, say) is still returned, and fails every
 * call with the cause. NULL means that there was no memory even for that. */
CLSCHED_API clsched *clsched_open(const clsched_options *options);

/* Waits for everything submitted. Returns the status of the first failure since the last wait, or 0. The
 * handle stays usable. Inside a task this could never end, and is an error. */
CLSCHED_API int clsched_wait(clsched *s);

/* The message of the first failure since the last wait, else of the one that the last wait returned, else
 * "". Valid until the next clsched_wait or clsched_close. */
CLSCHED_API const char *clsched_error(clsched *s);

/* Cancels everything submitted so far, as clsched_future_cancel would. It does not wait. */
CLSCHED_API void clsched_cancel(clsched *s);

/* Waits, then frees the handle with all its buffers, kernels, lanes and futures. */
CLSCHED_API void clsched_close(clsched *s);

/* ---- Buffers ---- */

/* Copies `init`, or reads as zeros if it is NULL. Zeros take no memory before a task needs them. */
CLSCHED_API clsched_buffer *clsched_buffer_new(clsched *s, size_t bytes, const void *init);

/* Uses the caller's memory without a copy, outside the budget. After clsched_wait it holds the latest
 * version, and the caller may read and change it until the next task names the buffer. It must stay valid
 * until a clsched_wait after the buffer's release, or clsched_close. In a task, which cannot call
 * clsched_wait, the release waits until the memory holds the latest version. */
CLSCHED_API clsched_buffer *clsched_buffer_adopt(clsched *s, size_t bytes, void *memory);

/* Waits for the writers submitted so far, and copies the contents to `to`. */
CLSCHED_API int clsched_buffer_read(clsched_buffer *buffer, void *to);

CLSCHED_API size_t clsched_buffer_size(const clsched_buffer *buffer);

/* Names the contents as of the writers submitted so far. No two versions of any buffers of one handle share
 * a number, so it can go into the key of a resource. */
CLSCHED_API uint64_t clsched_buffer_version(clsched_buffer *buffer);

/* Refuses every later task that would write the buffer. In return, tasks inside other tasks may read it:
 * inside those that are submitted from now on, and inside any once its writers have ended. */
CLSCHED_API void clsched_buffer_freeze(clsched_buffer *buffer);

/* Returns the buffer, which now needs one more release. */
CLSCHED_API clsched_buffer *clsched_buffer_retain(clsched_buffer *buffer);

/* Gives up the handle at once. The memory goes when the buffer's last task ends. NULL is ignored. */
CLSCHED_API void clsched_buffer_release(clsched_buffer *buffer);

/* ---- Kernels and lanes: both last until clsched_close ---- */

/* Compiled for a device on first use, and cached on disk. The same source and name give the same kernel. */
CLSCHED_API clsched_kernel *clsched_kernel_from_file(clsched *s, const char *path, const char *name);
CLSCHED_API clsched_kernel *clsched_kernel_from_source(clsched *s, const char *text, const char *name);

/* Host tasks that share a lane run one at a time, in submission order. */
CLSCHED_API clsched_lane *clsched_lane_new(clsched *s);

/* ---- Tasks ---- */

typedef enum {
    CLSCHED_ARG_IN = 1,
    CLSCHED_ARG_OUT, /* must be written whole */
    CLSCHED_ARG_INOUT,
    CLSCHED_ARG_SCRATCH,  /* `size` bytes with undefined contents, for this task alone */
    CLSCHED_ARG_RESOURCE, /* enqueue tasks only */
    CLSCHED_ARG_LOCAL,    /* `size` bytes of __local memory; kernels only */
    CLSCHED_ARG_BYTES,    /* a struct or vector by value: `size` bytes at `bytes`, copied at submission */
    CLSCHED_ARG_CHAR,
    CLSCHED_ARG_UCHAR,
    CLSCHED_ARG_SHORT,
    CLSCHED_ARG_USHORT,
    CLSCHED_ARG_INT,
    CLSCHED_ARG_UINT,
    CLSCHED_ARG_LONG,
    CLSCHED_ARG_ULONG,
    CLSCHED_ARG_FLOAT,
    CLSCHED_ARG_DOUBLE,
    CLSCHED_ARG_INDEX, /* from here on, only for clsched_for */
    CLSCHED_ARG_END,
    CLSCHED_ARG_EACH_IN,
    CLSCHED_ARG_EACH_OUT,
    CLSCHED_ARG_EACH_INOUT,
    CLSCHED_ARG_RESULT,
} clsched_arg_kind;

typedef struct {
    clsched_arg_kind kind;
    size_t size;
    union {
        clsched_buffer *buffer;
        clsched_buffer *const *buffers;
        const clsched_resource *resource;
        const void *bytes;
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
    } as;
} clsched_arg;

#define CLSCHED_ARG(KIND, SIZE, FIELD, VALUE) ((clsched_arg){CLSCHED_ARG_##KIND, (SIZE), {.FIELD = (VALUE)}})
#define CLSCHED_IN(b) CLSCHED_ARG(IN, 0, buffer, b)
#define CLSCHED_OUT(b) CLSCHED_ARG(OUT, 0, buffer, b)
#define CLSCHED_INOUT(b) CLSCHED_ARG(INOUT, 0, buffer, b)
#define CLSCHED_SCRATCH(size) CLSCHED_ARG(SCRATCH, size, bytes, NULL)
#define CLSCHED_LOCAL(size) CLSCHED_ARG(LOCAL, size, bytes, NULL)
#define CLSCHED_STRUCT(lvalue) CLSCHED_ARG(BYTES, sizeof(lvalue), bytes, &(lvalue))
#define CLSCHED_CHAR(x) CLSCHED_ARG(CHAR, 0, i8, x)
#define CLSCHED_UCHAR(x) CLSCHED_ARG(UCHAR, 0, u8, x)
#define CLSCHED_SHORT(x) CLSCHED_ARG(SHORT, 0, i16, x)
#define CLSCHED_USHORT(x) CLSCHED_ARG(USHORT, 0, u16, x)
#define CLSCHED_INT(x) CLSCHED_ARG(INT, 0, i32, x)
#define CLSCHED_UINT(x) CLSCHED_ARG(UINT, 0, u32, x)
#define CLSCHED_LONG(x) CLSCHED_ARG(LONG, 0, i64, x)
#define CLSCHED_ULONG(x) CLSCHED_ARG(ULONG, 0, u64, x)
#define CLSCHED_FLOAT(x) CLSCHED_ARG(FLOAT, 0, f32, x)
#define CLSCHED_DOUBLE(x) CLSCHED_ARG(DOUBLE, 0, f64, x)

/* Fills `.args` and `.arg_count`. Each argument is evaluated once. */
#define CLSCHED_ARGS(...)                                                                                    \
    .args = (const clsched_arg[]){__VA_ARGS__},                                                              \
    .arg_count = (int)(sizeof((const clsched_arg[]){__VA_ARGS__}) / sizeof(clsched_arg))

/* A non-zero return fails the task, and becomes its status. */
typedef int clsched_function(clsched_call *call, void *user);

/* Exactly one of `kernel`, `host` and `enqueue` is set. */
typedef struct {
    clsched_kernel *kernel;
    clsched_function *host;    /* runs on a worker thread */
    clsched_function *enqueue; /* puts OpenCL commands on a device's queue; see clsched/opencl.h */

    const clsched_arg *args;
    int arg_count;
    size_t global[3], local[3]; /* kernels: axes left at 0 are absent; `local` may be left out */

    void *user;                  /* passed to the function; what it points to is not copied */
    void (*release)(void *user); /* called once at the task's end, run or not; must not submit or wait */

    const char *name;        /* for messages */
    const char *devices;     /* pins a kernel or enqueue task: gpu, cpu, fp64, or indices such as "0,2" */
    clsched_lane *lane;      /* host tasks only */
    clsched_future **future; /* receives a future, also for a refused task */
    bool trusted; /* known to stay inside its buffers, so it is retried if its device fails under it */
} clsched_task;

#define CLSCHED_TASK(...) (&(const clsched_task){__VA_ARGS__})

/* Builds the kernel for the first device that would run it, and checks the kinds of these arguments against
 * its parameters, as a task's are checked when it runs. Their buffers may be NULL, and the `size` of one may
 * hold a scalar kind such as CLSCHED_ARG_FLOAT, which its parameter must then point to. A failure is recorded
 * on the handle. */
CLSCHED_API int clsched_kernel_check(clsched_kernel *kernel, const clsched_arg *args, int arg_count);

/* Copies and queues the task, and returns 0. Blocks while the window is full. A task that is refused counts
 * as failed: its status is returned, and what it would have written is poisoned.
 *
 * A host task may submit tasks. They take its place in the order, ignore the window, and may name only
 * buffers and lanes that it made. */
CLSCHED_API int clsched_submit(clsched *s, const clsched_task *task);

/* ---- The parallel for ---- */

/* The indices from `first` up to `end`, in parts of `step`. A step of 0 means 1. */
typedef struct {
    uint64_t first, end, step;
} clsched_range;

#define CLSCHED_RANGE(...) (&(const clsched_range){__VA_ARGS__})

/* A part's first index and the one past its last, each a uint64_t or ulong. */
#define CLSCHED_INDEX CLSCHED_ARG(INDEX, 0, u64, 0)
#define CLSCHED_END CLSCHED_ARG(END, 0, u64, 0)

/* Part n gets buffer n of the array. */
#define CLSCHED_EACH_IN(array) CLSCHED_ARG(EACH_IN, 0, buffers, array)
#define CLSCHED_EACH_OUT(array) CLSCHED_ARG(EACH_OUT, 0, buffers, array)
#define CLSCHED_EACH_INOUT(array) CLSCHED_ARG(EACH_INOUT, 0, buffers, array)

/* An `out` of this many bytes that belongs to the part's future; see clsched_future_result. */
#define CLSCHED_RESULT(size) CLSCHED_ARG(RESULT, size, bytes, NULL)

CLSCHED_API size_t clsched_range_parts(const clsched_range *range);

/* Submits the task, which has no `future` or `release`, once for each part, and returns the status of the
 * first that is refused. A kernel's `global` defaults to the part's length. `futures` is NULL, or receives
 * one for each part. */
CLSCHED_API int clsched_for(clsched *s, const clsched_range *range, const clsched_task *task,
                            clsched_future **futures);

/* ---- Inside a task's function: `call` is valid until the function returns ---- */

/* Argument i: a host task's buffer or scratch, or the bytes of a value. NULL for anything else. */
CLSCHED_API void *clsched_call_data(clsched_call *call, int i);
CLSCHED_API size_t clsched_call_size(clsched_call *call, int i);
CLSCHED_API clsched *clsched_call_handle(clsched_call *call);

/* Whether the task's future was cancelled. A long task may poll this and return CLSCHED_CANCELLED. */
CLSCHED_API bool clsched_call_cancelled(clsched_call *call);

/* Gives the cause of a failure, and returns CLSCHED_FAILED for the function to return. */
CLSCHED_API int clsched_call_fail(clsched_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The cause given so far, else "". Valid until another is given. */
CLSCHED_API const char *clsched_call_error(clsched_call *call);

/* ---- Futures. A task may wait for those that it submitted, and that its submitter did before it. ---- */

CLSCHED_API int clsched_future_wait(clsched_future *future);

/* These return CLSCHED_PENDING if the task has not ended. A negative time-out means none. */
CLSCHED_API int clsched_future_poll(clsched_future *future);
CLSCHED_API int clsched_future_wait_for(clsched_future *future, double seconds);

/* Waits until one of the futures, all of one handle, has ended, and gives its index and its status. */
CLSCHED_API int clsched_future_wait_any(clsched_future *const *futures, size_t count, double seconds,
                                        size_t *index);

/* Waits for all, and returns the first non-zero status in the array's order. */
CLSCHED_API int clsched_future_wait_all(clsched_future *const *futures, size_t count);

/* Waits, and copies out the task's CLSCHED_RESULT. */
CLSCHED_API int clsched_future_result(clsched_future *future, void *to);

/* The message of an ended task's failure, else "". A task that read a poisoned version has the status and
 * message of the task that poisoned it. Valid until the future is released. */
CLSCHED_API const char *clsched_future_error(clsched_future *future);

/* A task that has not started never will: it ends as CLSCHED_CANCELLED, and poisons what it would have
 * written. One that has started sees clsched_call_cancelled, and is not called again. */
CLSCHED_API void clsched_future_cancel(clsched_future *future);

/* Does not cancel the task. NULL is ignored. */
CLSCHED_API void clsched_future_release(clsched_future *future);

/* ---- Devices and totals ---- */

typedef struct {
    int index; /* as selectors count */
    char name[128], platform[128];
    bool gpu, fp64;
    size_t memory;
} clsched_device_info;

/* Describes up to `capacity` of the machine's devices, GPUs first, and returns how many there are. */
CLSCHED_API int clsched_list_devices(clsched_device_info *devices, int capacity);

typedef struct {
    clsched_device_info info;
    bool reserve;  /* takes only tasks that are pinned to it, or that no GPU can run */
    size_t budget; /* what tasks can have; 0 for a CPU device that works in host memory */
    size_t largest_buffer;
    size_t peak_bytes;
    uint64_t tasks, uploaded_bytes, downloaded_bytes;
    double busy_seconds; /* while any kernel ran */
    double span_seconds; /* from the start of its first kernel to the end of its last */
    bool retired;        /* it has failed, and takes no more tasks */
    char note[256];      /* why it was retired or `budget` was lowered, else "" */
} clsched_device_stats;

typedef struct {
    int workers, devices;
    size_t host_budget, host_peak_bytes;
    size_t staging_bytes; /* of the host budget, which tasks cannot have */
    uint64_t host_tasks, spilled_bytes;
    uint64_t device_changes; /* how often a device was retired or its budget lowered */
    bool saturated; /* at this moment, a further task would only wait for a worker, a device or memory */
} clsched_stats;

/* Totals since clsched_open. A handle that could not start has 0 devices. */
CLSCHED_API clsched_stats clsched_get_stats(clsched *s);

/* For 0 <= i < clsched_stats.devices. */
CLSCHED_API clsched_device_stats clsched_get_device_stats(clsched *s, int i);

typedef enum {
    CLSCHED_ROUTE_NONE,    /* nothing has been copied yet, or one of the two works in host memory */
    CLSCHED_ROUTE_HOST,    /* in overlapping parts, through pinned host memory */
    CLSCHED_ROUTE_CONTEXT, /* by the driver, inside the context that both share */
    CLSCHED_ROUTE_PEER,    /* by AMD's peer copy */
} clsched_route;

/* How copies go from one device to another, counted as in clsched_get_device_stats. The first copy chooses
 * the fastest route that delivers a test pattern intact. */
CLSCHED_API clsched_route clsched_get_route(clsched *s, int from, int to);

/* One sentence on what has limited the speed so far and what would help, written as snprintf would. It calls
 * tasks by their `name`. */
CLSCHED_API size_t clsched_bottleneck(clsched *s, char *text, size_t size);

/* The tasks that share a `name`. */
typedef struct {
    const char *name; /* valid until clsched_close */
    double worker_seconds, device_seconds;
} clsched_stage;

/* Describes up to `capacity` stages, in no order, and returns how many there are. */
CLSCHED_API int clsched_get_stages(clsched *s, clsched_stage *stages, int capacity);

enum { CLSCHED_HOST = -1 }; /* in the place of a device's number */
enum { CLSCHED_MOST_PERIODS = 256 };

/* The time since clsched_open, in periods of equal length. */
typedef struct {
    int periods;
    double period_seconds;
    double busy[CLSCHED_MOST_PERIODS];  /* from 0 to 1: of the workers, or the time in which a kernel ran */
    size_t bytes[CLSCHED_MOST_PERIODS]; /* the most that was in use of the budget */
} clsched_timeline;

/* Of a device, counted as in clsched_get_device_stats, or of CLSCHED_HOST. Without the option `profile` it
 * has no periods. */
CLSCHED_API clsched_timeline clsched_get_timeline(clsched *s, int device);

/* Ends the trace and gives its file its name. clsched_close does so too, but cannot report a failure. */
CLSCHED_API int clsched_trace_finish(clsched *s);

/* ---- For libraries that build on a handle ---- */

/* Records a failure for clsched_wait to return, as a constructor does, and returns `status`. */
CLSCHED_API int clsched_fail(clsched *s, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether this thread is inside a task of the handle. */
CLSCHED_API bool clsched_in_task(const clsched *s);

typedef struct {
    const char *name;
    size_t size;
    void (*start)(clsched *s, void *state); /* is given zeros; must not call clsched_attach */
    void (*stop)(void *state);              /* called by clsched_close after its wait; may be NULL */
} clsched_attachment;

/* The handle's state of that name, made at the first call. `kind` must last as long as the handle. */
CLSCHED_API void *clsched_attach(clsched *s, const clsched_attachment *kind);

#ifdef __cplusplus
}
#endif
#endif
