/* Element types, under their NumPy names. */
#ifndef ARRAY_DTYPE_H
#define ARRAY_DTYPE_H

#include "base/util.h"

#include <stdbool.h>

enum dtype {
    DTYPE_UINT8,
    DTYPE_INT8,
    DTYPE_UINT16,
    DTYPE_INT16,
    DTYPE_UINT32,
    DTYPE_INT32,
    DTYPE_UINT64,
    DTYPE_INT64,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COUNT
};

/* Calls X(dtype, C type) for each, to write a loop once for all of them. */
#define DTYPE_EACH(X)                                                                                        \
    X(DTYPE_UINT8, uint8_t)                                                                                  \
    X(DTYPE_INT8, int8_t)                                                                                    \
    X(DTYPE_UINT16, uint16_t)                                                                                \
    X(DTYPE_INT16, int16_t)                                                                                  \
    X(DTYPE_UINT32, uint32_t)                                                                                \
    X(DTYPE_INT32, int32_t)                                                                                  \
    X(DTYPE_UINT64, uint64_t)                                                                                \
    X(DTYPE_INT64, int64_t)                                                                                  \
    X(DTYPE_FLOAT32, float)                                                                                  \
    X(DTYPE_FLOAT64, double)

struct dtype_info {
    const char *name;   /* "uint16" */
    const char *opencl; /* "ushort" */
    char kind;          /* 'u', 'i' or 'f' */
    size_t size;
};

extern const struct dtype_info DTYPES[DTYPE_COUNT];

bool dtype_from_name(const char *name, enum dtype *dtype);
bool dtype_from_kind(char kind, size_t size, enum dtype *dtype);

static ALWAYS_INLINE double dtype_element(enum dtype dtype, const void *elements, size_t index)
{
#define ELEMENT(name, type)                                                                                  \
    if (dtype == (name))                                                                                     \
        return (double)((const type *)elements)[index];
    DTYPE_EACH(ELEMENT)
#undef ELEMENT
    return 0;
}

/* Converts `count` elements, starting at element `first` of `from`. */
void dtype_to_doubles(enum dtype dtype, const void *from, size_t first, size_t count, double *to);

#endif
