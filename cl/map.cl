/* What the kernels of `map` are made from. src/array/map_kernel.c puts its settings and cl/words.cl before
 * this text, and the kernel after it:
 *
 *   SCALAR         float or double, in which everything is computed
 *   RESULT         the type of the result's elements
 *   LEAST, BEYOND  only for an integer RESULT, which holds LEAST <= n < BEYOND
 *   OUTER          how many axes select a row; 0 unless an input is broadcast
 *   ALIGNED        whether every row starts at a multiple of four elements
 *
 * A work-item computes four adjacent elements of a row. That makes a GPU's loads wide enough to fill its
 * memory bus, and gives a CPU vectors without relying on its compiler. */

struct place {
    ulong row, x;
    ulong count; /* elements from here to the end of the row; 0 for a work-item beyond the last row */
};

struct place find_place(ulong rows, ulong length)
{
    ulong item = get_global_id(0), items_in_row = (length + 3) / 4;
    struct place place;
    place.row = OUTER ? item / items_in_row : 0;
    place.x = (item - place.row * items_in_row) * 4;
    place.count = place.row < rows && place.x < length ? length - place.x : 0;
    return place;
}

/* The row of an input that has only the outer axes in `mask`. Axis 0 is the innermost of them. */
ulong input_row(ulong row, uint mask, ulong n0, ulong n1, ulong n2, ulong n3)
{
    ulong result = 0, stride = 1;
#define STEP(axis, n)                                                                                        \
    if (axis < OUTER) {                                                                                      \
        if (mask >> axis & 1) {                                                                              \
            result += (axis + 1 < OUTER ? row % n : row) * stride;                                           \
            stride *= n;                                                                                     \
        }                                                                                                    \
        row /= n;                                                                                            \
    }
    STEP(0, n0)
    STEP(1, n1)
    STEP(2, n2)
    STEP(3, n3)
    return result;
}

#if ALIGNED
#define LOAD_FOUR(type, from) (*(global const FOUR(type) *)(from))
#define STORE_FOUR(values, to) (*(global FOUR(RESULT) *)(to) = (values))
#else
#define LOAD_FOUR(type, from) vload4(0, from)
#define STORE_FOUR(values, to) vstore4(values, 0, to)
#endif

/* Lanes beyond the end of the row repeat the first element. */
#define LOAD(type, from, count)                                                                              \
    CONVERT(SCALAR, count >= 4                                                                               \
                        ? LOAD_FOUR(type, from)                                                              \
                        : (FOUR(type))((from)[0], (from)[count > 1], (from)[count > 2 ? 2 : 0], (from)[0]))

void store(global RESULT *to, ulong count, real values)
{
#ifdef BEYOND
    FOUR(RESULT) results = SATURATED(RESULT, values);
#else
    FOUR(RESULT) results = CONVERT(RESULT, values);
#endif
    if (count >= 4) {
        STORE_FOUR(results, to);
        return;
    }
    to[0] = results.s0;
    if (count > 1)
        to[1] = results.s1;
    if (count > 2)
        to[2] = results.s2;
}

#ifdef BEYOND
/* `misfit` starts as 0, and ends as UINT_MAX less the index of the first value that does not fit. Atomics
 * have 32 bits, so 1 stands for every index from UINT_MAX - 1 on. */
void note_misfit(volatile global uint *misfit, ulong index, real values)
{
    real rounded = ROUNDED(values);
    int4 fits = convert_int4(rounded >= LEAST && rounded < BEYOND);
    if (as_long(fits.lo & fits.hi) == -1)
        return;
    index += !fits.s0 ? 0 : !fits.s1 ? 1 : !fits.s2 ? 2 : 3;
    uint mark = UINT_MAX - (uint)min(index, (ulong)UINT_MAX - 1);
    if (*misfit < mark)
        atomic_max(misfit, mark);
}
#endif

/* Does nothing. As a task it makes the result depend on the verdict, without moving the result. */
kernel void await_verdict(global RESULT *result, global const uint *misfit)
{
}
