"""Writes and reads files with NumPy and tifffile, as a reference for test_python.c."""

import os
import sys
from pathlib import Path

import numpy as np
import tifffile

DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
rng = np.random.default_rng(1)


def noise(shape, dtype):
    return rng.uniform(0, 127, shape).astype(dtype)


def save_tiff(path, array, **options):
    tifffile.imwrite(path, array, **{"photometric": "minisblack", **options})


def announce(path, array):
    """Prints a line of the listing, and puts the array's plain bytes beside the file."""
    array.astype(array.dtype.newbyteorder("=")).tofile(path + ".bytes")
    print(path, array.dtype.name, *array.shape)


def sweep():
    for i in range(80):
        array = noise(rng.integers(2, 50, rng.integers(2, 4)), DTYPES[i % 10])
        chunks = [{}, {"rowsperstrip": 7}, {"tile": (16, 32)}][rng.integers(3)]
        deflate = {"compression": "zlib", "predictor": i % 10 < 6 and i % 3 == 0}
        save_tiff(
            f"{i}.tif",
            array,
            byteorder="<>"[rng.integers(2)],
            bigtiff=bool(rng.integers(2)),
            metadata=[{}, None][rng.integers(2)],
            **chunks,
            **[{}, deflate][rng.integers(2)],
        )
        announce(f"{i}.tif", array)
    for i in range(41):
        # The last is in Fortran order, and too large to be transposed in one part.
        shape = rng.integers(1, 8, rng.integers(1, 6)) if i < 40 else (30, 170, 110)
        array = noise(shape, "<>"[rng.integers(2)] + DTYPES[i % 10 if i < 40 else 9])
        with open(f"{i}.npy", "wb") as file:
            stored = np.asfortranarray(array) if i % 4 < 2 else array
            np.lib.format.write_array(file, stored, version=(i % 3 + 1, 0))
        announce(f"{i}.npy", array)
    array = noise((3, 5, 6), "u2")
    with tifffile.TiffWriter("page_by_page.tif") as writer:
        for plane in array:
            writer.write(plane)
    announce("page_by_page.tif", array)
    save_tiff("padded.tif", array[None, :, None])
    announce("padded.tif", array)


def special():
    stack = noise((5, 20, 30), "u2")
    scale = {"axes": "ZYX", "unit": "nm", "spacing": 300}
    save_tiff("scaled.tif", stack, imagej=True, resolution=(1 / 65, 1 / 108), metadata=scale)
    save_tiff("time.tif", stack, imagej=True, metadata={"axes": "TYX"})
    save_tiff("channels.tif", stack, metadata={"axes": "CYX"})
    save_tiff("one_directory.tif", stack, imagej=True, truncate=True, metadata={"axes": "ZYX"})
    save_tiff("ome.tif", stack, ome=True)
    save_tiff("four.tif", np.stack([stack, stack]))
    save_tiff("rgb.tif", noise((20, 30, 3), "u1"), photometric="rgb")
    save_tiff("palette.tif", noise((20, 30), "u1"), photometric="palette", colormap=noise((3, 256), "u2"))
    save_tiff("bits.tif", stack > 50)
    save_tiff("half.tif", stack.astype("f2"))
    save_tiff("complex.tif", stack.astype("c8"))
    save_tiff("lsm.tif", stack, extratags=[(34412, "B", 8, bytes(8), True)])
    save_tiff("fewer.tif", stack, metadata=None, description="ImageJ=1.53\nimages=50\n")
    for name, first, second, options in [
        ("two_stacks.tif", stack, stack, {}),
        ("sizes.tif", stack[0], stack[0, :10], {}),
        ("thumbnail.tif", stack[0], stack[0, ::2, ::2], {"subfiletype": 1}),
    ]:
        save_tiff(name, first)
        save_tiff(name, second, append=True, **options)
    save_tiff("cut.tif", stack)
    os.truncate("cut.tif", 3000)
    save_tiff("cut_description.tif", stack, metadata=None, description="short")
    tifffile.tiffcomment("cut_description.tif", "moved to the end of the file" * 9)
    os.truncate("cut_description.tif", os.path.getsize("cut_description.tif") - 50)
    np.save("complex.npy", stack.astype("c8"))
    np.save("records.npy", np.zeros(3, [("shape", "i4")]))
    np.save("empty.npy", stack[:0])
    np.save("six.npy", np.zeros((2,) * 6))


def read_back():
    for path in sorted([*Path().glob("*.tif"), *Path().glob("*.npy")]):
        announce(str(path), np.load(path) if path.suffix == ".npy" else tifffile.imread(path))


def scale():
    with tifffile.TiffFile("a.tif") as file:
        x, y = file.pages[0].get_resolution()
        about = file.imagej_metadata
        print(file.series[0].axes, about["unit"], about["spacing"], f"{1 / y:.5g} {1 / x:.5g}")


if __name__ == "__main__":
    {"sweep": sweep, "special": special, "read_back": read_back, "scale": scale}[sys.argv[1]]()
