#include "array/map_kernel.h"

#include "array/convert.h"
#include "array/expression.h"
#include "array/identity.h"
#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>

extern const char CL_WORDS[], CL_MAP[];

static void put_settings(FILE *source, const struct map_kernel *kernel)
{
    fprintf(source, "#define SCALAR %s\n#define RESULT %s\n#define OUTER %d\n#define ALIGNED %d\n",
            DTYPES[kernel->computed].opencl, DTYPES[kernel->result].opencl, kernel->outer, kernel->aligned);
    if (DTYPES[kernel->result].kind != 'f') {
        struct integer_range range = integer_range(kernel->result);
        fprintf(source, "#define LEAST NUMBER(%.0f.0)\n#define BEYOND NUMBER(%.0f.0)\n", range.least,
                range.beyond);
    }
}

/* Leaves input i as value i. */
static void put_opening(FILE *source, const struct map_kernel *kernel)
{
    fputs("\nkernel void map(global RESULT *restrict result,\n", source);
    if (kernel->checked)
        fputs("    global uint *misfit,\n", source);
    for (int i = 0; i < kernel->input_count; i++)
        fprintf(source, "    global const %s *in%d,\n", DTYPES[kernel->inputs[i].dtype].opencl, i);
    fputs("    ulong rows, ulong length, ulong n0, ulong n1, ulong n2, ulong n3)\n"
          "{\n"
          "    const struct place at = find_place(rows, length);\n"
          "    if (!at.count)\n"
          "        return;\n",
          source);
    for (int i = 0; i < kernel->input_count; i++) {
        fprintf(source, "    const ulong row%d = input_row(at.row, %uu, n0, n1, n2, n3);\n", i,
                kernel->inputs[i].outer);
        if (kernel->inputs[i].has_rows)
            fprintf(source, "    const real v%d = LOAD(%s, in%d + row%d * length + at.x, at.count);\n", i,
                    DTYPES[kernel->inputs[i].dtype].opencl, i, i);
        else
            fprintf(source, "    const real v%d = (real)((SCALAR)in%d[row%d]);\n", i, i, i);
    }
}

/* Returns the number of the value that storing and loading `value` would give. */
static int put_rounding(struct statements *statements, enum dtype dtype, int value)
{
    const char *type = DTYPES[dtype].opencl;
    fprintf(statements->source, "    const real v%d = CONVERT(SCALAR, %s(%s, v%d));\n", statements->count,
            DTYPES[dtype].kind == 'f' ? "CONVERT" : "SATURATED", type, value);
    return statements->count++;
}

static struct error *put_kernel(FILE *source, const struct map_kernel *kernel)
{
    put_opening(source, kernel);
    struct statements statements = {source, kernel->input_count};
    struct error *error = NULL;
    int stored[MAP_MOST_STAGES] = {0}, result = 0;
    for (int at = 0; at < kernel->stage_count && !error; at++) {
        const struct map_stage *stage = &kernel->stages[at];
        int values[MAP_MOST_INPUTS];
        for (int i = 0; i < stage->name_count; i++)
            values[i] = stage->sources[i] < MAP_MOST_INPUTS ? stage->sources[i]
                                                            : stored[stage->sources[i] - MAP_MOST_INPUTS];
        struct expression_inputs inputs = {stage->names, stage->name_count, values};
        error = expression_translate(stage->expression, &inputs, &statements, &result);
        if (at + 1 < kernel->stage_count)
            stored[at] = put_rounding(&statements, stage->dtype, result);
    }
    if (kernel->checked)
        fprintf(source, "    note_misfit(misfit, at.row * length + at.x, v%d);\n", result);
    fprintf(source, "    store(result + at.row * length + at.x, at.count, v%d);\n}\n", result);
    return error;
}

static struct error *make_program(clsched *s, const struct map_kernel *kernel, struct map_program *program)
{
    struct draft draft;
    if (!draft_begin(&draft))
        return error_no_memory();
    put_settings(draft.out, kernel);
    fputs(CL_WORDS, draft.out);
    fputs(CL_MAP, draft.out);
    struct error *error = put_kernel(draft.out, kernel);
    char *source = draft_end(&draft);
    if (!error && !(source && (program->map = clsched_kernel_from_source(s, source, "map")) &&
                    (!kernel->checked ||
                     (program->await_verdict = clsched_kernel_from_source(s, source, "await_verdict")))))
        error = error_no_memory();
    free(source);
    return error;
}

static uint64_t identity_of_kernel(const struct map_kernel *kernel)
{
    int settings[] = {kernel->stage_count, (int)kernel->computed, (int)kernel->result, kernel->checked,
                      kernel->aligned,     kernel->outer,         kernel->input_count};
    uint64_t identity = identity_with_bytes(IDENTITY_START, settings, sizeof settings);
    for (int i = 0; i < kernel->input_count; i++) {
        unsigned input[] = {kernel->inputs[i].dtype, kernel->inputs[i].has_rows, kernel->inputs[i].outer};
        identity = identity_with_bytes(identity, input, sizeof input);
    }
    for (const struct map_stage *stage = kernel->stages; stage < kernel->stages + kernel->stage_count;
         stage++) {
        identity = identity_with_number(identity_with_text(identity, stage->expression), stage->dtype);
        for (int i = 0; i < stage->name_count; i++)
            identity = identity_with_number(identity_with_text(identity, stage->names[i]),
                                            (uint64_t)stage->sources[i]);
    }
    return identity;
}

/* The last that were used, each in the place that its identity gives. */
struct recent {
    pthread_mutex_t lock;
    struct remembered {
        uint64_t identity;
        struct map_program program;
    } at[64];
};

static void start(clsched *s, void *state)
{
    (void)s;
    pthread_mutex_init(&((struct recent *)state)->lock, NULL);
}

struct error *map_program_of(clsched *s, const struct map_kernel *kernel, struct map_program *program)
{
    static const clsched_attachment KIND = {"clsched maps", sizeof(struct recent), start};
    struct recent *recent = clsched_attach(s, &KIND);
    if (!recent)
        return error_no_memory();
    struct remembered wanted = {identity_of_kernel(kernel)},
                      *place = &recent->at[wanted.identity % COUNT_OF(recent->at)];
    struct error *error = NULL;
    pthread_mutex_lock(&recent->lock);
    if (place->identity != wanted.identity && !(error = make_program(s, kernel, &wanted.program)))
        *place = wanted;
    *program = error ? (struct map_program){0} : place->program;
    pthread_mutex_unlock(&recent->lock);
    return error;
}
