#include "device/signature.h"

#include "base/text.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *text;
    size_t size;
} KINDS[] = {
    [CLSCHED_ARG_IN] = {"`in` buffer"},       [CLSCHED_ARG_OUT] = {"`out` buffer"},
    [CLSCHED_ARG_INOUT] = {"`inout` buffer"}, [CLSCHED_ARG_SCRATCH] = {"scratch"},
    [CLSCHED_ARG_RESOURCE] = {"resource"},    [CLSCHED_ARG_LOCAL] = {"local memory"},
    [CLSCHED_ARG_BYTES] = {"struct"},         [CLSCHED_ARG_CHAR] = {"char", 1},
    [CLSCHED_ARG_UCHAR] = {"uchar", 1},       [CLSCHED_ARG_SHORT] = {"short", 2},
    [CLSCHED_ARG_USHORT] = {"ushort", 2},     [CLSCHED_ARG_INT] = {"int", 4},
    [CLSCHED_ARG_UINT] = {"uint", 4},         [CLSCHED_ARG_LONG] = {"long", 8},
    [CLSCHED_ARG_ULONG] = {"ulong", 8},       [CLSCHED_ARG_FLOAT] = {"float", 4},
    [CLSCHED_ARG_DOUBLE] = {"double", 8},
};

size_t scalar_size(clsched_arg_kind kind)
{
    return (size_t)kind < COUNT_OF(KINDS) ? KINDS[kind].size : 0;
}

static void describe_parameter(cl_kernel kernel, cl_uint index, FILE *out)
{
    cl_kernel_arg_address_qualifier address = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    char type[256] = "?", name[256] = "?", place = '?';
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof address, &address, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);
    if (address == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        place = qualifiers & CL_KERNEL_ARG_TYPE_CONST ? 'r' : 'g';
    else if (address == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        place = 'r';
    else if (address == CL_KERNEL_ARG_ADDRESS_LOCAL)
        place = 'l';
    else if (address == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        place = 'v';
    fprintf(out, "\t%c %.63s %.63s", place, *name ? name : "?", *type ? type : "?");
}

/* PoCL's macros rename a kernel or parameter that shares its name with a built-in function, such as `step`.
 */
static const char POCL_PREFIX[] = "_cl_";

static const char *as_written(const char *name)
{
    return name + (strncmp(name, POCL_PREFIX, strlen(POCL_PREFIX)) == 0 ? strlen(POCL_PREFIX) : 0);
}

struct error *kernel_create(cl_program program, const char *name, cl_kernel *kernel)
{
    cl_int status;
    *kernel = clCreateKernel(program, name, &status);
    if (status == CL_INVALID_KERNEL_NAME) {
        char renamed[64];
        snprintf(renamed, sizeof renamed, "%s%s", POCL_PREFIX, name);
        *kernel = clCreateKernel(program, renamed, &status);
    }
    return cl_check(status, "clCreateKernel");
}

static struct error *describe_kernel(cl_program program, const char *name, FILE *out)
{
    cl_uint count = 0;
    cl_kernel kernel;
    struct error *error = kernel_create(program, name, &kernel);
    if (error)
        return error;
    error = CL_CALL(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    fputs(as_written(name), out);
    for (cl_uint i = 0; i < count; i++)
        describe_parameter(kernel, i, out);
    fputc('\n', out);
    clReleaseKernel(kernel);
    return error;
}

struct error *signatures_describe(cl_program program, char **text)
{
    size_t size = 0;
    struct error *error = CL_CALL(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *names = calloc(1, size + 1), *rest = NULL;
    struct draft draft;
    if (!draft_begin(&draft) || !names)
        error_keep_first(&error, error_no_memory());
    if (!error && size)
        error = CL_CALL(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    for (char *name; !error && (name = strtok_r(rest ? NULL : names, ";", &rest));)
        error = describe_kernel(program, name, draft.out);
    if (!(*text = draft_end(&draft)))
        error_keep_first(&error, error_no_memory());
    free(names);
    return error;
}

/* Drivers report "unsigned int" as "uint", as the specification asks, or leave it as it was written. */
static clsched_arg_kind scalar_kind(const char *type)
{
    bool is_unsigned = strncmp(type, "unsigned ", strlen("unsigned ")) == 0;
    for (clsched_arg_kind kind = CLSCHED_ARG_CHAR; kind <= CLSCHED_ARG_DOUBLE; kind++)
        if (is_unsigned ? *KINDS[kind].text == 'u' && strcmp(KINDS[kind].text + 1, strchr(type, ' ') + 1) == 0
                        : strcmp(KINDS[kind].text, type) == 0)
            return kind;
    return 0;
}

static struct error *no_such_kernel(const char *text, const char *kernel)
{
    char known[256] = "";
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%.*s", used ? ", " : "", (int)strcspn(line, "\t\n"),
                 line);
    }
    return error_new(CLSCHED_INVALID, "the source has no kernel '%s'; it has %s", kernel,
                     *known ? known : "none");
}

struct error *signature_find(const char *text, const char *kernel, struct signature *signature)
{
    const char *at = text;
    while (*at && (strcspn(at, "\t\n") != strlen(kernel) || strncmp(at, kernel, strlen(kernel)) != 0))
        at = strchr(at, '\n') + 1;
    if (!*at)
        return no_such_kernel(text, kernel);
    for (at += strlen(kernel); *at == '\t'; at += 1 + strcspn(at + 1, "\t\n")) {
        struct parameter parameter = {0};
        sscanf(at + 1, "%c %63s %63[^\t\n]", &parameter.place, parameter.name, parameter.type);
        parameter.scalar = parameter.place == 'v' ? scalar_kind(parameter.type) : 0;
        if (!VEC_PUSH(&signature->parameters, parameter))
            return error_no_memory();
    }
    return NULL;
}

/* An integer of the other sign is passed as C would convert it, unless that would change its value. */
static bool scalar_suits(clsched_arg_kind wanted, const clsched_arg *arg)
{
    if (wanted == arg->kind)
        return true;
    size_t size = scalar_size(wanted);
    if (wanted >= CLSCHED_ARG_FLOAT || arg->kind >= CLSCHED_ARG_FLOAT || size != scalar_size(arg->kind))
        return false;
    return (size == 1 ? arg->as.i8 : size == 2 ? arg->as.i16 : size == 4 ? arg->as.i32 : arg->as.i64) >= 0;
}

static bool suits(const struct parameter *parameter, const clsched_arg *arg)
{
    switch (parameter->place) {
    case 'g':
        return arg->kind <= CLSCHED_ARG_SCRATCH;
    case 'r':
        return arg->kind == CLSCHED_ARG_IN || arg->kind == CLSCHED_ARG_INOUT;
    case 'l':
        return arg->kind == CLSCHED_ARG_LOCAL;
    case 'v':
        return arg->kind == CLSCHED_ARG_BYTES ||
               (arg->kind > CLSCHED_ARG_BYTES &&
                (!parameter->scalar || scalar_suits(parameter->scalar, arg)));
    default:
        return true;
    }
}

struct error *signature_check(const struct signature *signature, const clsched_arg *args, int count)
{
    if ((size_t)count != signature->parameters.count)
        return error_new(CLSCHED_INVALID, "the kernel takes %zu arguments, but gets %d",
                         signature->parameters.count, count);
    for (int i = 0; i < count; i++) {
        const struct parameter *parameter = &signature->parameters.at[i];
        const char *qualifier = parameter->place == 'r'   ? "const "
                                : parameter->place == 'l' ? "__local "
                                                          : "";
        if (args[i].kind < CLSCHED_ARG_IN || args[i].kind > CLSCHED_ARG_DOUBLE)
            return error_new(CLSCHED_INVALID, "argument %d is of no known kind", i);
        if (!suits(parameter, &args[i]))
            return error_new(CLSCHED_INVALID, "argument %d is given as %s, but the kernel's '%s' is %s%s", i,
                             KINDS[args[i].kind].text, as_written(parameter->name), qualifier,
                             parameter->type);
    }
    return NULL;
}

struct error *signature_check_elements(const struct signature *signature, const clsched_arg *args)
{
    for (size_t i = 0; i < signature->parameters.count; i++) {
        const struct parameter *parameter = &signature->parameters.at[i];
        if (args[i].kind > CLSCHED_ARG_INOUT || !scalar_size((clsched_arg_kind)args[i].size))
            continue;
        char element[sizeof parameter->type];
        size_t length = strlen(parameter->type);
        while (length && strchr("* 0123456789", parameter->type[length - 1]))
            length--;
        snprintf(element, sizeof element, "%.*s", (int)length, parameter->type);
        clsched_arg_kind wanted = scalar_kind(element);
        if (wanted && wanted != args[i].size)
            return error_new(CLSCHED_INVALID, "argument %zu holds %s, but the kernel's '%s' is %s", i,
                             KINDS[args[i].size].text, as_written(parameter->name), parameter->type);
    }
    return NULL;
}
