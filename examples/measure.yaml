# Measures every image in a folder, and writes a table.
clsched: 1
params:
  input:             # a file, a folder, a glob, or a list of these
  offset: 100        # the camera's offset, subtracted first
  table: levels.csv  # one row for each image
tasks:
  - foreach: ${input}
    tasks:
      - {id: raw, op: read, path: "${path}"}
      - {id: signal, op: map, in: raw, expr: "max(raw - ${offset}, 0)"}
      - {id: levels, op: stats, in: signal}
      - {op: csv, in: levels, path: "${table}"}
