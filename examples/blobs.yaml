# Makes a few small stacks to try things on, and a PSF that suits them.
clsched: 1
params:
  count: 3  # how many stacks
tasks:
  - {id: psf, op: psf, sigma: [2, 1.5, 1.5]}
  - {op: write, in: psf, path: psf.tif}
  - {id: blob, op: psf, sigma: [3, 2.5, 2.5], shape: [24, 48, 48]}
  - repeat: ${count}
    tasks:
      - {id: gain, op: fill, shape: [1], value: "${step}"}
      - {id: stack, op: map, in: [blob, gain], expr: "100 + 1e6 * blob * (gain + 1)", dtype: uint16, clip: true}
      - {op: write, in: stack, path: "stacks/t${step}.tif"}
