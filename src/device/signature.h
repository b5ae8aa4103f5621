/* What a kernel's parameters are, as far as the driver reports them, and whether arguments suit them. */
#ifndef DEVICE_SIGNATURE_H
#define DEVICE_SIGNATURE_H

#include "base/vec.h"
#include "device/status.h"

struct parameter {
    char place; /* 'g'lobal, 'r'ead-only global or constant, 'l'ocal, 'v'alue, or '?' if not reported */
    char type[64], name[64];
    clsched_arg_kind scalar; /* 0 unless it is a value of a built-in scalar type */
};

struct signature {
    VEC(struct parameter) parameters;
};

/* Describes every kernel of a program that was built from source, as text for the caller to free: a line for
 * each kernel, with its name and then, after a tab each, "PLACE NAME TYPE". */
struct error *signatures_describe(cl_program program, char **text);

/* Creates a kernel by the name that its source gives it. */
struct error *kernel_create(cl_program program, const char *name, cl_kernel *kernel);

/* Fails, naming the kernels that there are, if `kernel` is not among them. Free `parameters.at` afterwards.
 */
struct error *signature_find(const char *text, const char *kernel, struct signature *signature);

struct error *signature_check(const struct signature *signature, const clsched_arg *args, int count);

/* For arguments that passed signature_check, and whose buffers give the kind of their elements as `size`, or
 * 0. A pointer to a vector takes its elements, and one to a type that is not built in takes any. */
struct error *signature_check_elements(const struct signature *signature, const clsched_arg *args);

/* The size of a scalar argument, or 0 for any other kind. */
size_t scalar_size(clsched_arg_kind kind);

#endif
