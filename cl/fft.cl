/* What the op `fft` does before and after the transform of one volume, which starts at element `first` of the
 * array. PIXEL is the input's type. */

#ifdef FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { COMPLEX, REAL, IMAGINARY, MAGNITUDE, PHASE };

kernel void take(global float2 *restrict work, global const PIXEL *restrict input, ulong first, ulong count,
                 int is_complex)
{
    ulong i = get_global_id(0), at = first + i;
    if (i < count)
        work[i] = is_complex ? (float2)((float)input[2 * at], (float)input[2 * at + 1])
                             : (float2)((float)input[at], 0);
}

/* Scaled so that the squares stay in range. PoCL's hypot takes longer than the transform. */
float magnitude(float2 z)
{
    float size = fabs(z.x) + fabs(z.y), scale = size > 0x1p50F ? 0x1p-80F : size < 0x1p-50F ? 0x1p90F : 1;
    z *= scale;
    return sqrt(z.x * z.x + z.y * z.y) / scale;
}

kernel void give(global float *restrict result, global const float2 *restrict work, ulong first, ulong count,
                 float scale, int part)
{
    ulong i = get_global_id(0), at = first + i;
    if (i >= count)
        return;
    float2 z = work[i] * scale;
    if (part == COMPLEX)
        vstore2(z, at, result);
    else
        result[at] = part == REAL        ? z.x
                     : part == IMAGINARY ? z.y
                     : part == MAGNITUDE ? magnitude(z)
                                         : atan2(z.y, z.x);
}
