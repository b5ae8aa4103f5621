/* The ops and the formats. Each is called in C, and run as a graph. peers/everything.py knows them by name.
 */
#include "everything.h"

#include <stdio.h>

static const char KERNELS[] =
    "kernel void twice(global const float *in, global float *out) { size_t i = get_global_id(0); out[i] = 2 "
    "* in[i]; }\n"
    "kernel void smooth(global const float *in, global float *out)\n"
    "{\n"
    "    long x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = "
    "get_global_size(1);\n"
    "    long i = (get_global_id(2) * height + y) * width + x;\n"
    "    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)\n"
    "        out[i] = (in[i - width] + in[i - 1] + in[i] + in[i + 1] + in[i + width]) / 5;\n"
    "}\n";

void cases_write_code(void)
{
    FILE *out = fopen("kernels.cl", "w");
    if (!out || fputs(KERNELS, out) < 0 || fclose(out) != 0)
        die("cannot write kernels.cl");
}

#define KERNEL(name)                                                                                         \
    {"source", "kernels.cl"}, {"name", name},                                                                \
    {                                                                                                        \
        "args", "[in: a, out: {like: a}]"                                                                    \
    }
#define WRITE(file, compression, ...)                                                                        \
    {                                                                                                        \
        "write " file " " compression, WRITES, "write", {{"path", file}, {"compression", compression}},      \
            __VA_ARGS__                                                                                      \
    }
#define READ(file, ...)                                                                                      \
    {                                                                                                        \
        "read " file, READS, "read", {{"path", file}}, .has_no_input = true, __VA_ARGS__                     \
    }

/* A transform goes once along each axis, and a convolution five times, over what would be the unpadded grid.
 */
const struct bench_case OP_CASES[] = {
    {"fill", ON_HOST, "fill", {{"shape", "SHAPE"}, {"value", "3"}}, .has_no_input = true},
    {"map", ON_DEVICE, "map", {{"expr", "2 * a + 1"}}},
    {"map with a plane", ON_DEVICE, "map", {{"expr", "(a - 10) / b"}}, SECOND_PLANE},
    {"map to uint16", ON_DEVICE, "map", {{"expr", "a * 3"}, {"dtype", "uint16"}}},
    {"map sqrt", ON_DEVICE, "map", {{"expr", "2 * sqrt(a + 0.375)"}}},
    {"map exp log", ON_DEVICE, "map", {{"expr", "exp(-a / 100) * log(a)"}}},
    {"stats", ON_HOST, "stats"},
    {"preview", ON_HOST, "preview", {{"path", "out.png"}}},
    {"csv", ON_HOST, "csv", {{"path", "out.csv"}}, .size = -1},
    {"info", ON_HOST, "info", .size = -1},
    {"kernel", ON_DEVICE, "kernel", {KERNEL("twice")}, .only_float32 = true},
    {"kernel with a halo", ON_DEVICE, "kernel", {KERNEL("smooth"), {"halo", "0,1,1"}}, .only_float32 = true},
    {"host",
     ON_HOST,
     "host",
     {{"library", "./energy.so"},
      {"function", "energy"},
      {"args", "[in: a, out: {shape: [1], dtype: float64}]"}},
     .only_float32 = true},
    {"exec", PIPES, "exec", {{"argv", "cat"}}},
    {"fft", ON_DEVICE, "fft", {{"part", "magnitude"}}, .traffic = 3 * 16, .size = 0.25},
    {"convolve", ON_DEVICE, "convolve", .second = SECOND_PSF, .traffic = 4 * 8, .size = 0.25},
    {"deconvolve", ON_DEVICE, "deconvolve", {{"iterations", "5"}}, SECOND_PSF, 5 * 2 * 4 * 8, 0.25},
    {"psf gaussian",
     ON_HOST,
     "psf",
     {{"shape", "SHAPE"}, {"sigma", "4,2,2"}},
     .size = 0.05,
     .has_no_input = true},
    {"psf widefield",
     ON_HOST,
     "psf",
     {{"shape", "SHAPE"}, {"na", "1.2"}, {"wavelength", "0.52"}, {"index", "1.33"}, {"voxel", "0.2,0.1,0.1"}},
     .size = 0.02,
     .has_no_input = true},
    WRITE("out.npy", "none"),
    {"write as uint16", WRITES, "write", {{"path", "out.npy"}, {"dtype", "uint16"}}, .only_float32 = true},
    WRITE("out.raw", "none"),
    WRITE("out.tif", "none"),
    WRITE("out.ome.tif", "none"),
    WRITE("out.tif", "deflate", .codec = "deflate"),
    WRITE("out.tif", "zstd", .codec = "zstd"),
    WRITE("out.tif", "lzw", .codec = "lzw", .size = 0.5),
    WRITE("out.zarr", "none"),
    WRITE("out.zarr", "blosc", .codec = "blosc"),
    WRITE("out.zarr", "zstd", .codec = "zstd"),
    WRITE("out.zarr", "deflate", .codec = "deflate"),
    READ("plain.npy"),
    READ("swapped.npy"),
    READ("fortran.npy"),
    READ("plain.tif"),
    READ("plain.ome.tif"),
    READ("tiled.tif"),
    READ("deflate.tif", .codec = "deflate"),
    READ("zstd.tif", .codec = "zstd"),
    READ("lzw.tif", .codec = "lzw", .size = 0.5),
    READ("slices"),
    READ("none.zarr"),
    READ("blosc.zarr", .codec = "blosc"),
    READ("zstd.zarr", .codec = "zstd"),
    READ("plain.h5"),
    READ("deflate.h5", .codec = "deflate", .size = 0.5),
    READ("deflate.ims", .codec = "deflate", .size = 0.5),
    READ("plain.mat"),
    {NULL},
};
