/* The input of an FFT plan's self-test; see src/ops/fft/proof.c. Sizes are x, y, z. */

#define TERMS 2

float noise_at(global const float *vectors, uint4 size, uint x, uint y, uint z)
{
    float sum = 0;
    for (int term = 0; term < TERMS; term++, vectors += size.x + size.y + size.z)
        sum += vectors[z] * vectors[size.z + y] * vectors[size.z + size.y + x];
    return sum;
}

ulong place(uint4 size, uint x, uint y, uint z)
{
    return ((ulong)z * size.y + y) * (size.x + 2) + x;
}

kernel void fill(global float *data, global const float *vectors, uint4 size)
{
    uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < size.x && y < size.y)
        data[place(size, x, y, z)] = noise_at(vectors, size, x, y, z);
}

/* Raises the float after the vectors if an unscaled round trip did not give the input back. */
kernel void compare(global const float *data, global float *vectors, uint4 size, float tolerance)
{
    uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= size.x || y >= size.y)
        return;
    float found = data[place(size, x, y, z)] / ((float)size.x * size.y * size.z);
    if (!(fabs(found - noise_at(vectors, size, x, y, z)) <= tolerance))
        atomic_xchg(vectors + TERMS * (size.x + size.y + size.z), 1.0f);
}
