/* The sums of blocks of an array, for src/ops/stats.c, which defines ELEMENT before this text. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP 256
#define BLOCK (64 * GROUP)

/* As in src/ops/moments.h. */
typedef struct {
    double least, most, sum;
    double centre, deviations, squares;
} block_sums;

/* The extremes keep a NaN. */
block_sums joined(block_sums a, block_sums b)
{
    a.least = a.least < b.least || isnan(a.least) ? a.least : b.least;
    a.most = a.most > b.most || isnan(a.most) ? a.most : b.most;
    a.sum += b.sum;
    a.deviations += b.deviations;
    a.squares += b.squares;
    return a;
}

kernel void measure_blocks(global block_sums *blocks, global const ELEMENT *in, ulong all)
{
    local block_sums shares[GROUP];
    ulong first = get_group_id(0) * BLOCK;
    uint item = get_local_id(0), count = min(all - first, (ulong)BLOCK);
    in += first;
    double centre = in[0];
    block_sums own = {centre, centre, 0, centre, 0, 0};
#pragma unroll 8
    for (uint i = item; i < count; i += GROUP) {
        double value = in[i], deviation = value - centre;
        block_sums one = {value, value, value, centre, deviation, deviation * deviation};
        own = joined(own, one);
    }
    shares[item] = own;
    for (uint step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            shares[item] = joined(shares[item], shares[item + step]);
    }
    if (item == 0)
        blocks[get_group_id(0)] = shares[0];
}
