# Reads one image, and writes it in another format or dtype.
clsched: 1
params:
  input:           # the image to read
  output:          # the file to write; its extension picks the format
  region: ""       # a crop, as in NumPy: 0:32,100:356,100:356
  channel: ""      # only this channel, counted from 0
  axes: ""         # names for the image's axes, such as czyx
  voxel: ""        # the voxel size as z,y,x in micrometres
  dtype: ""        # of the output, such as uint16; that of the input otherwise
  clip: false      # true: clip the values that do not fit the dtype, instead of failing
  compression: ""  # for TIFF: none, deflate, lzw or zstd
tasks:
  - id: image
    op: read
    path: ${input}
    region: ${region}
    channel: ${channel}
    axes: ${axes}
    voxel: ${voxel}
  - op: write
    in: image
    path: ${output}
    dtype: ${dtype}
    clip: ${clip}
    compression: ${compression}
