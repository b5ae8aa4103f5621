/* Small macros and arithmetic that every layer uses. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* For a function that is written once, and compiled for each constant that it is given. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* For a static function whose loops gain from wide vectors. It is also compiled for AVX2, which gives the
 * same bits, and the loader chooses. TSan has not started by then. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

static inline size_t divide_up(size_t n, size_t by)
{
    return n / by + (n % by != 0);
}

static inline size_t round_up(size_t n, size_t to)
{
    return divide_up(n, to) * to;
}

/* For qsort and bsearch, on anything that starts with a uint64_t. */
static inline int compare_u64(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Starts to fetch memory that is about to be written. Any address will do. */
static inline void prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)start + offset, 1);
}

/* These stop at SIZE_MAX, which no budget or limit admits. */
static inline size_t saturating_add(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t saturating_multiply(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

#endif
