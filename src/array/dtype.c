#include "array/dtype.h"

#include <string.h>

const struct dtype_info DTYPES[DTYPE_COUNT] = {
    [DTYPE_UINT8] = {"uint8", "uchar", 'u', 1},     [DTYPE_INT8] = {"int8", "char", 'i', 1},
    [DTYPE_UINT16] = {"uint16", "ushort", 'u', 2},  [DTYPE_INT16] = {"int16", "short", 'i', 2},
    [DTYPE_UINT32] = {"uint32", "uint", 'u', 4},    [DTYPE_INT32] = {"int32", "int", 'i', 4},
    [DTYPE_UINT64] = {"uint64", "ulong", 'u', 8},   [DTYPE_INT64] = {"int64", "long", 'i', 8},
    [DTYPE_FLOAT32] = {"float32", "float", 'f', 4}, [DTYPE_FLOAT64] = {"float64", "double", 'f', 8},
};

bool dtype_from_name(const char *name, enum dtype *dtype)
{
    for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype)
        if (strcmp(DTYPES[*dtype].name, name) == 0)
            return true;
    return false;
}

bool dtype_from_kind(char kind, size_t size, enum dtype *dtype)
{
    for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype)
        if (DTYPES[*dtype].kind == kind && DTYPES[*dtype].size == size)
            return true;
    return false;
}

static VECTORISED void to_doubles(enum dtype dtype, const void *from, size_t first, size_t count, double *to)
{
#define CONVERT(name, type)                                                                                  \
    if (dtype == (name))                                                                                     \
        for (size_t i = 0; i < count; i++)                                                                   \
            to[i] = (double)((const type *)from)[first + i];
    DTYPE_EACH(CONVERT)
#undef CONVERT
}

void dtype_to_doubles(enum dtype dtype, const void *from, size_t first, size_t count, double *to)
{
    to_doubles(dtype, from, first, count, to);
}
