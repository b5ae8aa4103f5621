# Smooths each image on a device, while Python looks for the brightest point of those before it.
clsched: 1
params:
  input:                # a file, a folder, a glob, or a list of these
  python: python3       # one that has NumPy
  table: brightest.csv  # one row for each image
tasks:
  - foreach: ${input}
    tasks:
      - {id: raw, op: read, path: "${path}"}
      - {id: real, op: map, in: raw, expr: raw, dtype: float32}
      - {id: smooth, op: kernel, source: smooth.cl, name: smooth, halo: [1, 1], args: [in: real, out: {like: real}]}
      - {id: peak, op: exec, in: smooth, argv: ["${python}", "${here}/brightest.py"], timeout: 600}
      - {op: csv, in: peak, path: "${table}"}
