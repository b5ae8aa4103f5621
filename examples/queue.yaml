# Deconvolves one large stack plane by plane. The planes form a bounded queue, which all GPUs take from;
# add --devices all for the CPU too. Only the planes in flight are in memory.
clsched: 1
params:
  input:              # one stack
  planes:             # how many of its planes to do
  sigma: [1.5, 1.5]   # of the PSF, in pixels
  iterations: 20
  output: planes      # a folder
tasks:
  - {id: blur, op: psf, sigma: "${sigma}"}
  - repeat: ${planes}
    tasks:
      - {id: plane, op: read, path: "${input}", region: "${step},:,:"}
      - {id: sharp, op: deconvolve, in: [plane, blur], iterations: "${iterations}"}
      - {op: write, in: sharp, path: "${output}/z${step}.tif"}
