#include "array/map_kernel.h"

#include "array/convert.h"
#include "array/expression.h"
#include "base/text.h"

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

struct error *map_kernel_source(const struct map_kernel *kernel, char **source)
{
    struct draft draft;
    *source = NULL;
    FILE *stream = draft_begin(&draft);
    if (!stream)
        return error_no_memory();
    put_settings(stream, kernel);
    fputs(CL_WORDS, stream);
    fputs(CL_MAP, stream);
    struct error *error = put_kernel(stream, kernel);
    if (!(*source = draft_end(&draft)))
        error_keep_first(&error, error_no_memory());
    if (error) {
        free(*source);
        *source = NULL;
    }
    return error;
}
