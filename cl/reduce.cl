/* Reductions. src/array/reduce.c puts before this text the work-group's size GROUP, the types ELEMENT and
 * SCALAR, cl/words.cl, and the operator as `real combine(real, real)`. No operator needs a neutral value:
 * everything starts from elements. */

#define BLOCK 16384

SCALAR combine_one(SCALAR a, SCALAR b)
{
    return combine((real)a, (real)b).x;
}

real quad(global const ELEMENT *in, ulong i)
{
    return CONVERT(SCALAR, ((global const FOUR(ELEMENT) *)in)[i]);
}

/* A work-item's share of `count` elements: every GROUP-th four, and for the first also what is left over. */
SCALAR reduce_share(global const ELEMENT *in, ulong count)
{
    ulong item = get_local_id(0), quads = count / 4, rest = 4 * quads;
    SCALAR value = 0;
    if (item < quads) {
        real four = quad(in, item);
        /* In a whole block, four chains hide the time that each load and each operator takes. */
        if (count == BLOCK) {
            real b = quad(in, item + GROUP), c = quad(in, item + 2 * GROUP), d = quad(in, item + 3 * GROUP);
#pragma unroll 3
            for (int k = 4; k < BLOCK / 4 / GROUP; k += 4) {
                four = combine(four, quad(in, item + k * GROUP));
                b = combine(b, quad(in, item + (k + 1) * GROUP));
                c = combine(c, quad(in, item + (k + 2) * GROUP));
                d = combine(d, quad(in, item + (k + 3) * GROUP));
            }
            four = combine(combine(four, b), combine(c, d));
        } else {
            for (ulong i = item + GROUP; i < quads; i += GROUP)
                four = combine(four, quad(in, i));
        }
        four = combine(four, four.zwxy);
        value = combine_one(four.x, four.y);
    } else if (item == 0) {
        value = in[rest++];
    }
    for (; item == 0 && rest < count; rest++)
        value = combine_one(value, in[rest]);
    return value;
}

/* Leaves the result in shares[0]. */
void reduce_group(local SCALAR *shares, global const ELEMENT *in, ulong count)
{
    uint item = get_local_id(0), active = clamp(count / 4, (ulong)1, (ulong)GROUP);
    shares[item] = reduce_share(in, count);
    for (uint step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step && item + step < active)
            shares[item] = combine_one(shares[item], shares[item + step]);
    }
}

kernel void reduce_blocks(global SCALAR *parts, global const ELEMENT *in, ulong count)
{
    local SCALAR shares[GROUP];
    ulong first = get_group_id(0) * BLOCK;
    reduce_group(shares, in + first, min(count - first, (ulong)BLOCK));
    if (get_local_id(0) == 0)
        parts[get_group_id(0)] = shares[0];
}

/* For one work-group. */
kernel void reduce_into(global SCALAR *total, global const ELEMENT *in, ulong count, int has_total)
{
    local SCALAR shares[GROUP];
    reduce_group(shares, in, count);
    if (get_local_id(0) == 0)
        *total = has_total ? combine_one(*total, shares[0]) : shares[0];
}

kernel void combine_pairs(global SCALAR *result, global const ELEMENT *a, global const ELEMENT *b,
                          ulong count)
{
    ulong i = get_global_id(0);
    if (i < count)
        result[i] = combine_one(a[i], b[i]);
}
