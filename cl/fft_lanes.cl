/* The complex transform of one axis on a CPU, by the stages of cl/fused_stages.cl; see src/ops/fft/lanes.c. A
 * work-item has 8 lines of POINTS, which lie `step` apart. Unless POINTS is LENGTH, the transform is a
 * convolution with a chirp (Bluestein), and `chirp` holds that and then its bins. */

INLINE point gather(global const float2 *data, const ulong *starts)
{
    float16 pairs = (float16)(data[starts[0]], data[starts[1]], data[starts[2]], data[starts[3]],
                              data[starts[4]], data[starts[5]], data[starts[6]], data[starts[7]]);
    return (point)(pairs.even, pairs.odd);
}

INLINE void scatter(point value, global float2 *data, const ulong *starts)
{
    data[starts[0]] = value.s08, data[starts[1]] = value.s19, data[starts[2]] = value.s2a,
    data[starts[3]] = value.s3b;
    data[starts[4]] = value.s4c, data[starts[5]] = value.s5d, data[starts[6]] = value.s6e,
    data[starts[7]] = value.s7f;
}

/* Leaves the result in `lines`, with its parts swapped. */
INLINE void convolve(point *lines, table twiddles, table bins)
{
    EACH_BUTTERFLY (LAST) {
        point v[LAST];
        last_forward(v, lines, b);
        UNROLLED (k, LAST)
            v[k] = swapped(turned(v[k], bins[b * LAST + k]));
        last_backward(v, lines, b);
    }
    middle_stage(lines, twiddles, false);
    EACH_BUTTERFLY (FIRST) {
        point v[FIRST];
        first_backward(v, lines, b, twiddles);
        UNROLLED (j, FIRST)
            lines[b + j * STRIDE] = v[j];
    }
}

PASS transform(global float2 *restrict data, table restrict twiddles, table restrict chirp, ulong step,
               ulong count, int inverse)
{
    point lines[LENGTH];
    ulong starts[8];
    /* Lanes beyond the last line repeat it. */
    for (uint lane = 0; lane < 8; lane++) {
        ulong line = min((ulong)get_global_id(0) * 8 + lane, count - 1);
        starts[lane] = line / step * step * POINTS + line % step;
    }
    for (uint at = 0; at < POINTS; at++) {
        point value = gather(data + at * step, starts);
        value = inverse ? swapped(value) : value;
        lines[at] = POINTS == LENGTH ? value : turned(value, chirp[at]);
    }
    for (uint at = POINTS; at < LENGTH; at++)
        lines[at] = 0;
    EACH_BUTTERFLY (FIRST) {
        point v[FIRST];
        UNROLLED (j, FIRST)
            v[j] = lines[b + j * STRIDE];
        first_forward(v, lines, b, twiddles);
    }
    middle_stage(lines, twiddles, true);
#if POINTS == LENGTH
    EACH_BUTTERFLY (LAST) {
        point v[LAST];
        last_forward(v, lines, b);
        UNROLLED (k, LAST)
            lines[b * LAST + k] = v[k];
    }
#else
    convolve(lines, twiddles, chirp + POINTS);
#endif
    for (uint at = 0; at < POINTS; at++) {
        uint b = at % FIRST * MIDDLE + at / FIRST % MIDDLE;
        point value =
            POINTS == LENGTH ? lines[b * LAST + at / SPACING] : turned(swapped(lines[at]), chirp[at]);
        scatter(inverse ? swapped(value) : value, data + at * step, starts);
    }
}
