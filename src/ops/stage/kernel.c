/* The op that runs a user's OpenCL kernel. */
#include "base/util.h"
#include "ops/stage/halo.h"

#include <stdlib.h>
#include <string.h>

enum { SOURCE, NAME, ARGS, GLOBAL, LOCAL, HALO, EDGE, DEVICES };

static const struct param PARAMS[] = {
    [SOURCE] = {"source", PARAM_CODE_PATH, .required = true, .fixed = true,
                .help = "an OpenCL C file, relative to the graph file"},
    [NAME] = {"name", PARAM_TEXT, .required = true, .fixed = true, .names_task = true,
              .help = "the kernel in that file"},
    [ARGS] = {"args", PARAM_ARGS, .required = true,
              .help = "in the kernel's order: [in: a, out: {like: a}, float: 0.5]"},
    [GLOBAL] = {"global", PARAM_INTEGERS, .least = 1, .most = 1e15,
                .help = "work-items, x first; by default one for each element of the first array written"},
    [LOCAL] = {"local", PARAM_INTEGERS, .least = 1, .most = 1e6, .help = "the size of a work-group, x first"},
    [HALO] = {"halo", PARAM_INTEGERS, .most = 1e6,
              .help = "how far a stencil reaches: z, y, x, or y, x, or one for all"},
    [EDGE] = {"edge", PARAM_CHOICE, .fallback = "nearest", .choices = HALO_EDGES,
              .help = "what fills the halo beyond the array"},
    [DEVICES] = {"devices", PARAM_TEXTS, .fixed = true,
                 .help = "run only on these: gpu, cpu, fp64, or indices such as 0,2"},
    {NULL},
};

/* Shared by the passes, so that the file is read once. */
struct loaded {
    clsched_kernel *kernel;
    size_t suitable[STAGE_MOST_ARGS]; /* the element kind that each argument last passed the check with */
};

static const struct stage_arg *first_written(const struct value *args)
{
    for (int i = 0; i < args->count; i++)
        if (stage_writes(&args->args[i]))
            return &args->args[i];
    return NULL;
}

static struct error *kernel_check(const struct op_call *call, int *param)
{
    const struct value *values = call->values;
    for (*param = GLOBAL; *param <= HALO; ++*param)
        if (values[*param].count > 3)
            return error_new(CLSCHED_INVALID, "'%s' takes at most three numbers", PARAMS[*param].name);
    *param = GLOBAL;
    if (values[GLOBAL].set && values[HALO].set)
        return error_new(CLSCHED_INVALID, "with 'halo', 'global' is the tile's size; leave it out");
    *param = ARGS;
    if (!values[GLOBAL].set && !first_written(&values[ARGS]))
        return error_new(CLSCHED_INVALID, "the kernel writes no array; pass one as `out` or `inout`");
    return stage_check(call, &values[ARGS]);
}

/* Checks the kinds of all arguments, and the elements of argument `typed` unless `element` is 0. */
static int check_signature(clsched_kernel *kernel, const struct value *args, int typed, size_t element)
{
    clsched_arg plain[STAGE_MOST_ARGS];
    for (int i = 0; i < args->count; i++)
        plain[i] = args->args[i].plain;
    if (element)
        plain[typed].size = element;
    return clsched_kernel_check(kernel, plain, args->count);
}

static int enqueue_nothing(clsched_call *call, void *user)
{
    (void)call, (void)user;
    return 0;
}

/* The failure that the handle has recorded, which this clears. */
static struct error *take_failure(clsched *s)
{
    return clsched_wait(s) ? error_new(CLSCHED_INVALID, "%s", clsched_error(s)) : NULL;
}

static struct error *kernel_verify(const struct op_call *call, int *param)
{
    const struct value *values = call->values;
    clsched *s = call->run->s;
    /* Returns the handle to a state with no failure recorded. */
    clsched_wait(s);
    check_signature(clsched_kernel_from_file(s, values[SOURCE].text, values[NAME].text), &values[ARGS], 0, 0);
    struct error *error = take_failure(s);
    if (error) {
        const char *text = error->message;
        *param = strchr(text, '\n')                ? SOURCE
                 : strstr(text, " has no kernel ") ? NAME
                 : strstr(text, " argument")       ? ARGS
                                                   : SOURCE;
        return error;
    }
    *param = DEVICES;
    if (values[DEVICES].set)
        clsched_submit(
            s, CLSCHED_TASK(.enqueue = enqueue_nothing, .name = call->name, .devices = values[DEVICES].text));
    return take_failure(s);
}

static struct error *wrong_dtype(const struct op_call *call, clsched_kernel *kernel, int i, enum dtype given)
{
    const struct value *args = &call->values[ARGS];
    const struct stage_arg *arg = &args->args[i];
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        if (check_signature(kernel, args, i, ELEMENT_KINDS[dtype]) != 0)
            continue;
        bool out = arg->role == ROLE_OUT;
        return error_new(
            CLSCHED_INVALID, "argument %d (%s) is %s, but the kernel takes %s* there; %s dtype: %s", i,
            out ? "an `out`" : call->input_ids[arg->input], DTYPES[given].name, DTYPES[dtype].opencl,
            out ? "give it" : "convert it by a `map` with", DTYPES[dtype].name);
    }
    return error_new(CLSCHED_INVALID, "the arguments do not suit the kernel in %s",
                     call->values[SOURCE].text);
}

static struct error *check_dtypes(const struct op_call *call, struct loaded *loaded)
{
    const struct value *args = &call->values[ARGS];
    for (int i = 0; i < args->count; i++) {
        if (!stage_is_array(&args->args[i]))
            continue;
        enum dtype dtype = stage_layout(call, &args->args[i]).dtype;
        size_t element = ELEMENT_KINDS[dtype];
        if (element != loaded->suitable[i] && check_signature(loaded->kernel, args, i, element) != 0)
            return wrong_dtype(call, loaded->kernel, i, dtype);
        loaded->suitable[i] = element;
    }
    return NULL;
}

static struct error *kernel_describe(struct op_call *call, struct layout *result)
{
    const struct value *values = call->values;
    if (!*call->shared && !(*call->shared = calloc(1, sizeof(struct loaded))))
        return error_no_memory();
    struct loaded *loaded = *call->shared;
    if (!loaded->kernel)
        loaded->kernel = clsched_kernel_from_file(call->run->s, values[SOURCE].text, values[NAME].text);
    if (values[HALO].set && !*stage_layout(call, first_written(&values[ARGS])).axes)
        return error_new(CLSCHED_FAILED, "a halo needs axes with names; give them with `axes`");
    struct error *error = check_dtypes(call, loaded);
    return error ? error : stage_describe(call, &values[ARGS], result);
}

static struct halo halo_of(const struct op_call *call)
{
    const struct value *values = call->values;
    struct halo halo = {.edge = (int)values[EDGE].integer, .devices = values[DEVICES].text};
    if (values[HALO].set) {
        struct layout layout = stage_layout(call, first_written(&values[ARGS]));
        halo_set_widths(&halo, &layout, &values[HALO]);
    }
    return halo;
}

static void kernel_measure(const struct op_call *call, struct footprint *footprint)
{
    const struct value *args = &call->values[ARGS];
    struct halo halo = halo_of(call);
    size_t bytes = 0, largest_copy = 0;
    for (const struct stage_arg *arg = args->args; arg < args->args + args->count; arg++) {
        if (!stage_is_array(arg))
            continue;
        struct layout plain = stage_layout(call, arg), passed = plain;
        if (halo_surrounds(&halo, &plain)) {
            passed = halo_widened(&halo, &plain);
            largest_copy = MAX(largest_copy, saturating_add(layout_bytes(&plain), layout_bytes(&passed)));
        }
        bytes = saturating_add(bytes, layout_bytes(&passed));
    }
    *footprint = (struct footprint){.device = MAX(bytes, largest_copy)};
}

static struct error *submit_bound(struct op_call *call, const struct halo *halo,
                                  const struct binding *binding)
{
    const struct value *values = call->values;
    clsched_task task = {.kernel = ((struct loaded *)*call->shared)->kernel,
                         .args = binding->args,
                         .arg_count = binding->count,
                         .name = call->name,
                         .devices = values[DEVICES].text};
    for (int axis = 0; axis < 3; axis++) {
        task.global[axis] = values[HALO].set ? halo->interior[axis] + 2 * halo->width[axis]
                                             : (size_t)values[GLOBAL].integers[axis];
        task.local[axis] = (size_t)values[LOCAL].integers[axis];
    }
    if (!task.global[0]) {
        struct layout layout = stage_layout(call, first_written(&values[ARGS]));
        task.global[0] = layout_count(&layout);
    }
    return op_submit(call, &task);
}

static struct error *kernel_submit(struct op_call *call)
{
    const struct value *args = &call->values[ARGS];
    struct halo halo = halo_of(call);
    struct binding plain, wide;
    wide.count = 0;
    struct error *error = stage_bind(call, args, &plain);
    if (!error)
        error = halo_add(call, &halo, args, &plain, &wide);
    if (!error)
        error = submit_bound(call, &halo, &wide);
    if (!error)
        error = halo_remove(call, &halo, args, &plain, &wide);
    stage_unbind(&wide);
    stage_unbind(&plain);
    return error;
}

static struct error *kernel_finish(void *shared, bool keep)
{
    (void)keep;
    free(shared);
    return NULL;
}

const struct op OP_KERNEL = {
    .name = "kernel",
    .help = "Runs your OpenCL kernel. The result is its first `out`, which starts as zeros.",
    .params = PARAMS,
    .on_device = true,
    .check = kernel_check,
    .verify = kernel_verify,
    .describe = kernel_describe,
    .measure = kernel_measure,
    .submit = kernel_submit,
    .finish = kernel_finish,
};
