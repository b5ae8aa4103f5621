"""examples/measure.yaml in NumPy, with its float32 arithmetic and float64 sums: measure.py FOLDER TABLE"""

import sys
from pathlib import Path

import numpy as np

files = sorted(Path(sys.argv[1]).iterdir())
if files[0].suffix == ".tif":
    from tifffile import imread as load
else:
    from numpy import load

with open(sys.argv[2], "w") as table:
    print("item,min,max,mean,std,sum", file=table)
    for file in files:
        signal = load(file).astype(np.float32)
        signal -= 100
        np.maximum(signal, 0, out=signal)
        total = signal.sum(dtype=np.float64)
        row = signal.min(), signal.max(), total / signal.size, signal.std(dtype=np.float64), total
        print(file.stem, *map(float, row), sep=",", file=table)
