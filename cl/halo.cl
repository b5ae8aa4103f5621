/* Adds a halo to an array, or cuts it off. src/array/stencil.c defines ELEMENT, an unsigned integer of the
 * elements' size, before this text. */

/* In the order of HALO_EDGES. */
enum { NEAREST, ZERO, PERIODIC, MIRROR };

/* The index that stands for `i` on an axis of length `n`, or -1 for a zero. */
long inside(long i, long n, int edge)
{
    if (i >= 0 && i < n)
        return i;
    if (edge == ZERO)
        return -1;
    if (edge == NEAREST || n == 1)
        return i < 0 ? 0 : n - 1;
    long period = edge == PERIODIC ? n : 2 * n - 2;
    i = (i % period + period) % period;
    return i < n ? i : period - i;
}

/* Element p of `to` is element p + offset of `from`. The third dimension also counts channels and times. A
 * work-group has `run` elements of a row. */
kernel void shift(global ELEMENT *restrict to, global const ELEMENT *restrict from, long4 to_shape,
                  long4 from_shape, long4 offset, int edge, long run)
{
    uint row = get_global_id(1), plane = get_global_id(2), volume = plane / (uint)to_shape.z;
    long y = inside(row + offset.y, from_shape.y, edge);
    long z = inside(plane - volume * to_shape.z + offset.z, from_shape.z, edge);
    to += (plane * to_shape.y + row) * to_shape.x;
    from += ((volume * from_shape.z + max(z, (long)0)) * from_shape.y + max(y, (long)0)) * from_shape.x;
    long start = get_group_id(0) * run, end = min(start + run, to_shape.x), step = get_local_size(0);
    /* The columns from `left` to `right` are a plain copy. */
    long left = min(y, z) < 0 ? end : clamp(-offset.x, start, end),
         right = clamp(from_shape.x - offset.x, left, end);
    for (long column = left + get_local_id(0); column < right; column += step)
        to[column] = from[column + offset.x];
    for (long other = start + get_local_id(0); other < end - (right - left); other += step) {
        long column = other < left ? other : other + (right - left),
             x = inside(column + offset.x, from_shape.x, edge);
        to[column] = min(x, min(y, z)) < 0 ? 0 : from[x];
    }
}
