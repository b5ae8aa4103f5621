/* The moments of blocks of an array, for src/ops/stats.c, which defines ELEMENT before this text. A
 * work-group passes over its block twice, the second time from the cache. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP 256
#define BLOCK (32 * GROUP)

/* As struct block_sums in src/ops/moments.h. */
typedef struct {
    double least, most, sum;
    double centre, deviations, squares;
} block;

/* Leaves the sums of x and y, and the extremes of z and w, in shares[0]. */
void add_up(local double4 *shares, double4 own)
{
    uint item = get_local_id(0);
    shares[item] = own;
    for (uint step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) {
            double4 a = shares[item], b = shares[item + step];
            shares[item] = (double4)(a.xy + b.xy, fmin(a.z, b.z), fmax(a.w, b.w));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void measure_blocks(global block *blocks, global const ELEMENT *in, ulong all)
{
    local double4 shares[GROUP];
    ulong first = get_group_id(0) * BLOCK;
    uint count = min(all - first, (ulong)BLOCK);
    in += first;
    double4 own = (double4)(0, 0, INFINITY, -INFINITY); /* its y counts NaNs */
    for (uint i = get_local_id(0); i < count; i += GROUP) {
        double value = in[i];
        own = (double4)(own.x + value, own.y + (value != value), fmin(own.z, value), fmax(own.w, value));
    }
    add_up(shares, own);
    double4 plain = shares[0];
    double centre = plain.x / count;
    own = 0;
    for (uint i = get_local_id(0); i < count; i += GROUP) {
        double deviation = in[i] - centre;
        own.xy += (double2)(deviation, deviation * deviation);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    add_up(shares, own);
    if (get_local_id(0) == 0) {
        block whole = {plain.y > 0 ? NAN : plain.z,
                       plain.y > 0 ? NAN : plain.w,
                       plain.x,
                       centre,
                       shares[0].x,
                       shares[0].y};
        blocks[get_group_id(0)] = whole;
    }
}
