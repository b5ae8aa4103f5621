#include "array/convert.h"

#include "base/text.h"
#include "base/util.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1024 };

struct integer_range integer_range(enum dtype dtype)
{
    bool is_signed = DTYPES[dtype].kind == 'i';
    double beyond = ldexp(1, (int)DTYPES[dtype].size * 8 - is_signed);
    return (struct integer_range){is_signed ? -beyond : 0, beyond};
}

static uint64_t largest_integer(enum dtype dtype)
{
    return UINT64_MAX >> (64 - DTYPES[dtype].size * 8 + (DTYPES[dtype].kind == 'i'));
}

static bool is_long(enum dtype dtype)
{
    return dtype == DTYPE_INT64 || dtype == DTYPE_UINT64;
}

/* Between int64 and uint64, where a double would lose bits. The top bit marks what the other cannot hold. */
static size_t convert_longs(const uint64_t *from, enum dtype from_dtype, uint64_t *to, enum dtype to_dtype,
                            size_t count, bool clip)
{
    for (size_t i = 0; i < count; i++) {
        bool fits = from_dtype == to_dtype || from[i] <= INT64_MAX;
        if (!fits && !clip)
            return i;
        to[i] = fits ? from[i] : to_dtype == DTYPE_INT64 ? INT64_MAX : 0;
    }
    return count;
}

/* Returns how many fit. With `clip` that is all, and `beyond` then stands for the largest integer, which a
 * double may not hold. */
static VECTORISED size_t round_into(struct integer_range range, double *values, size_t count, bool clip)
{
    size_t fit = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = rint(values[i]);
        fit += (values[i] >= range.least) & (values[i] < range.beyond);
    }
    for (size_t i = 0; i < count && fit < count; i++) {
        if (values[i] >= range.least && values[i] < range.beyond)
            continue;
        if (!clip)
            return i;
        values[i] = isnan(values[i]) ? 0 : values[i] < range.least ? range.least : range.beyond;
    }
    return count;
}

static void store(const double *values, size_t count, enum dtype dtype, void *to, size_t first)
{
    /* No comparison with NaN holds, so floats pass unchanged. */
    double beyond = DTYPES[dtype].kind == 'f' ? NAN : integer_range(dtype).beyond;
    uint64_t largest = largest_integer(dtype);
#define STORE(name, type)                                                                                    \
    if (dtype == (name))                                                                                     \
        for (size_t i = 0; i < count; i++)                                                                   \
            ((type *)to)[first + i] = values[i] >= beyond ? (type)largest : (type)values[i];
    DTYPE_EACH(STORE)
#undef STORE
}

size_t convert_elements(enum dtype from_dtype, const void *from, enum dtype to_dtype, void *to, size_t count,
                        bool clip)
{
    if (is_long(from_dtype) && is_long(to_dtype))
        return convert_longs(from, from_dtype, to, to_dtype, count, clip);
    double values[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t size = MIN(count - done, BLOCK), fit = size;
        dtype_to_doubles(from_dtype, from, done, size, values);
        if (DTYPES[to_dtype].kind != 'f')
            fit = round_into(integer_range(to_dtype), values, size, clip);
        store(values, fit, to_dtype, to, done);
        if (fit < size)
            return done + fit;
    }
    return count;
}

static struct element_text double_text(double value)
{
    struct element_text result = {"nan"};
    if (value == trunc(value) && fabs(value) < 1e15) {
        snprintf(result.text, sizeof result.text, "%s%" PRId64, signbit(value) ? "-" : "",
                 (int64_t)fabs(value));
        return result;
    }
    locale_t previous = uselocale(text_locale());
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        if (digits == 17 || strtod(result.text, NULL) == value)
            break;
    }
    uselocale(previous);
    return result;
}

struct element_text element_text(enum dtype dtype, const void *elements, size_t index)
{
    struct element_text result;
    if (dtype == DTYPE_INT64) {
        snprintf(result.text, sizeof result.text, "%" PRId64, ((const int64_t *)elements)[index]);
    } else if (dtype == DTYPE_UINT64) {
        snprintf(result.text, sizeof result.text, "%" PRIu64, ((const uint64_t *)elements)[index]);
    } else {
        result = double_text(dtype_element(dtype, elements, index));
    }
    return result;
}

bool element_from_text(enum dtype dtype, const char *text, double number, void *element)
{
    bool negative = *text == '-';
    char *end;
    errno = 0;
    uint64_t bits = negative ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
    if (*end || errno)
        return convert_elements(DTYPE_FLOAT64, &number, dtype, element, 1, false);
    return convert_elements(negative ? DTYPE_INT64 : DTYPE_UINT64, &bits, dtype, element, 1, false);
}
