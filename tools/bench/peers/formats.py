"""Image files as Python's users read and write them, on all cores, with the levels and chunks of clsched."""

import glob
import os

import numpy as np

CORES = len(os.sched_getaffinity(0))
# What a module raises that is not installed, or lacks a codec.
MISSING = (ImportError, KeyError, ValueError, NotImplementedError)
IMARIS = "DataSet/ResolutionLevel 0/TimePoint 0/Channel 0"


def module_for(path: str) -> str:
    modules = {
        ".npy": "numpy",
        ".raw": "numpy",
        ".zarr": "zarr",
        ".h5": "h5py",
        ".ims": "h5py",
        ".mat": "scipy.io",
    }
    return modules.get(os.path.splitext(path)[1], "tifffile")


def read(path: str) -> np.ndarray:
    """In C order, and the machine's byte order."""
    module = module_for(path)
    if module == "tifffile":
        import tifffile

        return tifffile.imread(
            sorted(glob.glob(f"{path}/*")) if os.path.isdir(path) else path, maxworkers=CORES
        )
    if module == "zarr":
        import zarr

        return zarr.open_array(f"{path}/0", mode="r")[...]
    if module == "h5py":
        import h5py

        with h5py.File(path) as file:
            return file[f"{IMARIS}/Data" if path.endswith(".ims") else "image"][...]
    if module == "scipy.io":
        import scipy.io

        return np.ascontiguousarray(scipy.io.loadmat(path)["image"])
    image = np.load(path)
    return np.ascontiguousarray(image, image.dtype.newbyteorder("="))


def write_tiff(path: str, image: np.ndarray, codec: str) -> None:
    import tifffile

    options = {"photometric": "minisblack", "maxworkers": CORES}
    if codec:
        options["compression"] = "zlib" if codec == "deflate" else codec
        options["compressionargs"] = None if codec == "lzw" else {"level": 1}
        options["predictor"] = codec != "deflate" and image.itemsize <= 2
    tifffile.imwrite(path, image, tile=(256, 256) if "tiled" in path else None, **options)


def write_zarr(path: str, image: np.ndarray, codec: str) -> None:
    import numcodecs
    import zarr

    codecs = {
        "blosc": numcodecs.Blosc("zstd", 1, numcodecs.Blosc.SHUFFLE),
        "zstd": numcodecs.Zstd(1),
        "deflate": numcodecs.Zlib(1),
    }
    chunks = tuple(map(min, image.shape, (16, 256, 256)))
    zarr.create_group(path, zarr_format=2).create_array(
        "0", data=image, chunks=chunks, compressors=codecs.get(codec)
    )


def write(path: str, image: np.ndarray, codec: str) -> None:
    """`codec` is empty for none."""
    if path.endswith((".tif", ".zarr")):
        (write_tiff if path.endswith(".tif") else write_zarr)(path, image, codec)
    elif path.endswith(".raw"):
        image.tofile(path)
    else:
        np.save(path, image)


def write_hdf5(path: str, image: np.ndarray, codec: str) -> None:
    import h5py

    options = {"chunks": tuple(map(min, image.shape, (16, 128, 128))), "compression": 1} if codec else {}
    with h5py.File(path, "w") as file:
        file.create_dataset(f"{IMARIS}/Data" if path.endswith(".ims") else "image", data=image, **options)
        for axis, length in zip("ZYX", image.shape, strict=True):
            text = np.array(list(str(length)), "S1")
            if path.endswith(".ims"):
                file[IMARIS].attrs[f"ImageSize{axis}"] = text
                file.require_group("DataSetInfo/Image").attrs[axis] = text


def make(path: str, image: np.ndarray) -> None:
    """The first part of the name says how."""
    kind = path.split(".")[0]
    codec = kind if kind in ("deflate", "zstd", "lzw", "blosc") else ""
    if kind == "slices":
        os.mkdir(path)
        for z, plane in enumerate(image):
            write(f"{path}/{z:05}.tif", plane, "")
    elif module_for(path) == "h5py":
        write_hdf5(path, image, codec)
    elif path.endswith(".mat"):
        import scipy.io

        scipy.io.savemat(path, {"image": image})
    else:
        image = image.astype(image.dtype.newbyteorder(">")) if kind == "swapped" else image
        write(path, np.asfortranarray(image) if kind == "fortran" else image, codec)
