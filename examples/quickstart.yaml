# Deconvolves the stacks that make-stacks writes, with a picture of each before and after.
clsched: 1
params:
  input:   # a folder of stacks
  output:  # the folder for the results and the pictures
tasks:
  - {id: blur, op: psf, sigma: [4, 2, 2], shape: [25, 13, 13]}
  - foreach: ${input}
    tasks:
      - {id: raw, op: read, path: "${path}"}
      - {id: sharp, op: deconvolve, in: [raw, blur], background: 100, accelerate: true}
      - {op: write, in: sharp, path: "${output}/${name}.tif"}
      - {op: preview, in: raw, path: "${output}/${name}-before.png"}
      - {op: preview, in: sharp, path: "${output}/${name}-after.png"}
