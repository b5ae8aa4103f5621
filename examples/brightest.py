"""The last stage of batches.yaml: gives the position and the value of an image's brightest point."""

import io
import sys

import numpy as np

# np.load wants to seek, which a pipe cannot.
image = np.load(io.BytesIO(sys.stdin.buffer.read()))
position = np.unravel_index(image.argmax(), image.shape)
np.save(sys.stdout.buffer, np.array([*position, image.max()], dtype=np.float64))
