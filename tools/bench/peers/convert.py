"""Converts between TIFF and Zarr.

usage: convert.py INPUT OUTPUT COMPRESSION, or convert.py --same FIRST SECOND
"""

import sys

import numpy as np
from formats import read, write

if sys.argv[1] == "--same":
    sys.exit(not np.array_equal(read(sys.argv[2]), read(sys.argv[3])))
write(sys.argv[2], read(sys.argv[1]), "" if sys.argv[3] == "none" else sys.argv[3])
