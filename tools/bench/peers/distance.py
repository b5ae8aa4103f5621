"""Prints the relative L2 distance between two TIFF files."""

import sys

import numpy as np
import tifffile

found, expected = (tifffile.imread(path).astype(np.float64) for path in sys.argv[1:3])
print(f"{np.linalg.norm(found - expected) / np.linalg.norm(expected):.2g}")
