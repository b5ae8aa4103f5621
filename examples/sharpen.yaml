# Deconvolves every image with a Gaussian PSF, and draws it before and after.
clsched: 1
params:
  input:                # a file, a folder, a glob, or a list of these
  sigma: [2, 1.5, 1.5]  # of the PSF, in voxels: z, y, x
  output: sharp         # the folder for the results
tasks:
  - {id: blur, op: psf, sigma: "${sigma}"}
  - foreach: ${input}
    tasks:
      - {id: raw, op: read, path: "${path}"}
      - {id: sharp, op: deconvolve, in: [raw, blur], iterations: 10, accelerate: true}
      - {op: write, in: sharp, path: "${output}/${name}.tif"}
      - {op: preview, in: raw, path: "${output}/${name}-before.png"}
      - {op: preview, in: sharp, path: "${output}/${name}-after.png"}
