"""The peers of bench-everything: NumPy, SciPy, tifffile, zarr and h5py, with CuPy where there is a GPU.

For each line "CASE,PATH,CODEC" it answers with the seconds on arrays that are in place, the seconds as a
script (its start-up, loading the inputs, the work, and the mean of a result), and that mean. All are NaN if
it has no such case here.
"""

import importlib
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import formats
import numpy as np

CORES = len(os.sched_getaffinity(0))
GPU = sys.argv[1] == "gpu"
xp: Any = importlib.import_module("cupy" if GPU else "numpy")
SCIPY = "cupyx.scipy" if GPU else "scipy"
Work = Callable[..., Any]


def scipy(part: str) -> Any:
    return importlib.import_module(f"{SCIPY}.{part}")


def real(a: Any) -> Any:
    """In the dtype that a map computes in."""
    return a.astype("f8" if a.dtype in ("f8", "i4") else "f4", copy=False)


def spectrum(a: Any, **options: Any) -> Any:
    return scipy("fft").rfftn(a, **options, **({} if GPU else {"workers": CORES}))


def convolver(shape: tuple[int, ...], kernel: Any) -> Work:
    grid = [scipy("fft").next_fast_len(n + k // 2, True) for n, k in zip(shape, kernel.shape, strict=True)]
    factor = spectrum(kernel, s=grid)
    inside = tuple(slice(k // 2, k // 2 + n) for n, k in zip(shape, kernel.shape, strict=True))
    return lambda a: scipy("fft").irfftn(
        spectrum(a, s=grid) * factor, grid, **({} if GPU else {"workers": CORES})
    )[inside]


def deconvolve(a: Any, psf: Any) -> None:
    """Its edges are zeros, which is less work than ours and another result. The PSFs are symmetric."""
    image, blur = a.astype("f4"), convolver(a.shape, psf)
    estimate = xp.full_like(image, image.mean())
    for _ in range(5):
        estimate *= blur(image / (blur(estimate) + 1e-6))


def preview(a: Any) -> None:
    for axis in range(3):
        a.max(axis)


def gaussian(a: Any) -> Any:
    z, y, x = (
        np.exp(-0.5 * ((np.arange(n) - n // 2) / s) ** 2) for n, s in zip(a.shape, (4, 2, 2), strict=True)
    )
    return (z / z.sum()).astype("f4")[:, None, None] * np.outer(y / y.sum(), x / x.sum()).astype("f4")


def smooth(a: Any) -> Any:
    return scipy("ndimage").correlate(
        a, xp.asarray([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], "f4") / 5, mode="nearest"
    )


def magnitude(a: Any) -> Any:
    return xp.abs(scipy("fft").fftn(a.astype("f4"), **({} if GPU else {"workers": CORES})))


# The work, and what a script would import for it. These run where a map does.
ON_DEVICE: dict[str, tuple[Work, str]] = {
    "map": (lambda a: 2 * real(a) + 1, ""),
    "map with a plane": (lambda a, b: (real(a) - 10) / b, ""),
    "map to uint16": (lambda a: xp.rint(real(a) * 3).astype("u2"), ""),
    "map sqrt": (lambda a: 2 * xp.sqrt(real(a) + 0.375), ""),
    "map exp log": (lambda a: xp.exp(real(a) / -100) * xp.log(real(a)), ""),
    "kernel": (lambda a: 2 * a, ""),
    "kernel with a halo": (smooth, "ndimage"),
    "stencil": (
        lambda a: scipy("ndimage").correlate1d(a, xp.full(3, 1 / 3, "f4"), 0, mode="nearest"),
        "ndimage",
    ),
    "fft": (magnitude, "fft"),
    "convolve": (lambda a, b: convolver(a.shape, b)(a.astype("f4")), "fft"),
    "deconvolve": (deconvolve, "fft"),
    "reduce sum": (lambda a: a.sum(dtype="f8" if a.dtype.kind == "f" else "i8"), ""),
    "reduce max": (lambda a: a.max(), ""),
}
ON_HOST: dict[str, Work] = {
    "fill": lambda a: np.full(a.shape, 3, "f4"),
    "stats": lambda a: np.array(
        [a.min(), a.max(), (total := a.sum(dtype="f8")) / a.size, a.std(dtype="f8"), total]
    ),
    "preview": preview,
    "csv": lambda a: np.savetxt("out.csv", a.reshape(1, -1), "%.17g", ","),
    "exec": lambda a: np.frombuffer(
        subprocess.run("cat", input=a.data.cast("B"), stdout=subprocess.PIPE, check=True).stdout, a.dtype
    ),
    "psf gaussian": gaussian,
    "write as uint16": lambda a: np.save("out.npy", np.rint(a).astype("u2")),
    "array from memory": np.copy,
    "crop": lambda a: a[1:, 1:, 1:].copy(),
}


def clear_outputs() -> None:
    for name in os.listdir():
        if name.startswith("out.") and os.path.isdir(name):
            shutil.rmtree(name)
        elif name.startswith("out."):
            os.remove(name)


def load(name: str, file: str) -> Any:
    """A case that only makes an array reads nothing but the shape."""
    array = np.load(file, mmap_mode="r" if name in ("fill", "psf gaussian") else None)
    return xp.asarray(array) if name in ON_DEVICE else array


def least_seconds(work: Work) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < 2 or (len(times) < 20 and sum(times[1:]) < 0.3):
        result = None
        clear_outputs()
        start = time.perf_counter()
        result = work()
        if GPU:
            xp.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return min(times), result


@cache
def start_up(script: str) -> float:
    return least_seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True))[0]


def mean_of(result: Any) -> float:
    return math.nan if result is None else float(result.mean(dtype="f8"))


def time_case(name: str, path: str, codec: str) -> tuple[float, float, float]:
    files = ["a.npy"] if name not in ("map with a plane", "convolve", "deconvolve") else ["a.npy", "b.npy"]
    script = "import numpy"
    if name in ON_DEVICE:
        work, part = ON_DEVICE[name]
        script = f"import {xp.__name__} as xp; xp.ones(1).sum()"
        script += f"; import {SCIPY}.{part}" if part else ""
    elif name in ON_HOST:
        work = ON_HOST[name]
    elif name.startswith(("read", "write")):
        script = f"import {formats.module_for(path)}"
        work = partial(formats.write, path, codec=codec)
        if name.startswith("read"):
            files, work = [], partial(formats.read, path)
    else:
        return math.nan, math.nan, math.nan
    loading, inputs = least_seconds(lambda: [load(name, file) for file in files])
    resident, result = least_seconds(lambda: work(*inputs))
    averaging, mean = least_seconds(lambda: mean_of(result))
    return resident, start_up(script) + loading + resident + averaging, mean


with open("answers", "w") as answers:
    for line in sys.stdin:
        case, file, compression = line.rstrip("\n").split(",")
        try:
            if case == "make":
                formats.make(file, np.load("a.npy"))
            print(
                *((0, 0, 0) if case == "make" else time_case(case, file, compression)),
                file=answers,
                flush=True,
            )
        except formats.MISSING:
            print("nan nan nan", file=answers, flush=True)
        if GPU:
            xp.fft.config.get_plan_cache().clear()
            xp.get_default_memory_pool().free_all_blocks()
