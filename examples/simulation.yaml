# A kernel steps a field while workers analyse each state in C. Build the analysis first:
# cc -O2 -shared -fPIC -o examples/energy.so examples/energy.c $(pkg-config --cflags --libs clsched)
clsched: 1
params:
  size: 1000000       # elements of the field
  steps: 100
  dt: 0.01
  library: energy.so  # relative to this file
  table: energy.csv   # one row for each step
tasks:
  - {id: field, op: fill, shape: "${size}", dtype: float32, value: 1}
  - repeat: ${steps}
    tasks:
      - {op: kernel, source: advance.cl, name: advance, args: [inout: field, float: "${dt}"]}
      - id: energy
        op: host
        library: ${library}
        function: energy
        ordered: false  # it is thread-safe, so several states are analysed at once
        args: [in: field, out: {shape: [1], dtype: float64}]
      - {op: csv, in: energy, path: "${table}"}
