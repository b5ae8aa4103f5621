/* One step of a toy simulation: each cell relaxes toward a level of its own. */
kernel void advance(global float *field, float dt)
{
    size_t i = get_global_id(0);
    field[i] += dt * ((float)(i % 100) - field[i]);
}
