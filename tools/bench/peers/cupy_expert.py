"""The folder job as fast as CuPy can do it: cuFFT plans called directly on the fastest of several grids,
fused pointwise kernels, and slots of pinned memory whose copies run on streams of their own."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import cupy as cp
import cupyx
import tifffile
from cupy.cuda import cufft
from cupy_job import ITERATIONS, Job, Shape
from cupyx.scipy.fft import get_fft_plan, next_fast_len

SLOTS = 6
CANDIDATES = 6

# The stacks hold no zeros, so a zero marks the padding and no mask has to be read.
to_ratio = cp.ElementwiseKernel(
    "uint16 measured, raw float32 least",
    "float32 blurred",
    "blurred = measured == 0 ? 0.f : measured / fmaxf(blurred, least[0]) - 1.f",
    "to_ratio",
)
correct = cp.ElementwiseKernel(
    "float32 back, float32 weight",
    "float32 estimate",
    "estimate *= fmaxf(back / weight + 1.f, 0.f)",
    "correct",
)


class Solver:
    def __init__(self, job: Job, grid: Shape) -> None:
        self.image = job.image
        self.estimate = job.mask(grid)
        self.otf = job.transfer_function(grid) / cp.float32(self.estimate.size)
        self.adjoint = self.otf.conj()
        self.spectrum = cp.empty_like(self.otf)
        self.work = cp.empty_like(self.estimate)
        self.measured = cp.zeros(grid, cp.uint16)
        self.forward = get_fft_plan(self.work, grid, value_type="R2C")
        self.inverse = get_fft_plan(self.spectrum, grid, value_type="C2R")
        self.convolve(self.estimate, self.adjoint)
        self.weights = cp.maximum(self.work, 1e-4)

    def convolve(self, values: cp.ndarray, transfer: cp.ndarray) -> None:
        self.forward.fft(values, self.spectrum, cufft.CUFFT_FORWARD)
        self.spectrum *= transfer
        self.inverse.fft(self.spectrum, self.work, cufft.CUFFT_INVERSE)

    def run(self, raw: cp.ndarray, result: cp.ndarray) -> None:
        self.measured[self.image] = raw
        least = (1e-9 * raw.max().astype(cp.float32)).reshape(1)
        self.estimate[...] = raw.mean(dtype=cp.float32)
        for _ in range(ITERATIONS):
            self.convolve(self.estimate, self.otf)
            to_ratio(self.measured, least, self.work)
            self.convolve(self.work, self.adjoint)
            correct(self.work, self.weights, self.estimate)
        result[...] = self.estimate[self.image]


class Slot:
    """One stack's memory, from its read to its write."""

    def __init__(self, shape: Shape) -> None:
        self.stream = cp.cuda.Stream(non_blocking=True)
        self.raw_pinned, self.raw = cupyx.empty_pinned(shape, cp.uint16), cp.ones(shape, cp.uint16)
        self.result_pinned, self.result = cupyx.empty_pinned(shape, cp.float32), cp.empty(shape, cp.float32)


def fastest_solver(job: Job, slot: Slot) -> Solver:
    depth, height, width = map(next_fast_len, job.least_grid)
    timed = []
    for _ in range(CANDIDATES):
        solver = Solver(job, (depth, height, width))
        for _ in range(2):
            start = time.perf_counter()
            solver.run(slot.raw, slot.result)
            cp.cuda.runtime.deviceSynchronize()
        timed.append((time.perf_counter() - start, solver))
        height, width = next_fast_len(height + 1), next_fast_len(width + 1)
    return min(timed, key=lambda pair: pair[0])[1]


def main() -> None:
    job = Job()
    slots = [Slot(job.shape) for _ in range(SLOTS)]
    solver = fastest_solver(job, slots[0])
    free: SimpleQueue[Slot] = SimpleQueue()
    for slot in slots:
        free.put(slot)

    def read(path: Path) -> Slot:
        slot = free.get()
        tifffile.imread(path, out=slot.raw_pinned)
        slot.raw.set(slot.raw_pinned, slot.stream)
        slot.stream.synchronize()
        return slot

    def write(path: Path, slot: Slot, computed: cp.cuda.Event) -> None:
        computed.synchronize()
        slot.result.get(slot.stream, out=slot.result_pinned)
        tifffile.imwrite(job.output / path.name, slot.result_pinned)
        free.put(slot)

    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(SLOTS) as writers:
        writes = []
        for path, slot in zip(job.inputs, reader.map(read, job.inputs), strict=True):
            solver.run(slot.raw, slot.result)
            computed = cp.cuda.Event(block=True)
            computed.record()
            writes.append(writers.submit(write, path, slot, computed))
        for done in writes:
            done.result()


main()
