/* The mean of 3x3 neighbours in each plane, for batches.yaml. The arrays and the range include a halo of 1,
 * whose own results are thrown away. */
kernel void smooth(global const float *image, global float *mean)
{
    long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    long width = get_global_size(0), height = get_global_size(1);
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        return;
    long at = (z * height + y) * width + x;
    float sum = 0;
    for (long row = at - width; row <= at + width; row += width)
        sum += image[row - 1] + image[row] + image[row + 1];
    mean[at] = sum / 9;
}
