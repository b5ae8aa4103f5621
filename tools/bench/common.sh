# shellcheck shell=bash
# Sourced by each benchmark: a scratch folder, the built programs on PATH, and rows of results.

set -euo pipefail
export LC_ALL=C
bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PATH=$PATH:$bench/../../build/bin
scratch=$(mktemp -d -p "${BENCH_DIR:-/dev/shm}" clsched-bench-XXXXXX)
missed=0
trap 'status=$?; rm -rf "$scratch"; exit $((status ? status : missed))' EXIT

calc() { awk "BEGIN { printf \"%.4g\", ($1) }"; }

# row LABEL VALUE UNIT
row() { printf '%-66s %10s %s\n' "$1" "$2" "$3"; }

# target LABEL VALUE CONDITION, as in: target "speed-up" 2.3 ">= 2"
target() {
  if [[ $(calc "$2 $3") == 1 ]]; then
    row "$1" "$2" "meets $3"
  else
    row "$1" "$2" "MISSES $3"
    missed=1
  fi
}

# field SUMMARY NAME: the first value of that name in a --summary file.
field() { sed -n "s/^ *\"$2\": \"\?\([^\",]*\).*/\1/p" "$1" | head -n 1; }

# make_psf PATH SHAPE: the blur of make-stacks.
make_psf() {
  printf 'clsched: 1\ntasks:\n- {id: p, op: psf, sigma: [4, 2, 2], shape: %s}\n- {op: write, in: p, path: "%s"}\n' \
    "$2" "$1" >"$scratch/psf.yaml"
  clsched-run "$scratch/psf.yaml" 2>/dev/null
}

# repeat_stacks FROM TO COUNT: fills the folder TO with COUNT links to the stacks in FROM, in turn.
repeat_stacks() {
  local sources=("$1"/*.tif) i
  mkdir -p "$2"
  for ((i = 0; i < $3; i++)); do
    ln "${sources[i % ${#sources[@]}]}" "$(printf '%s/%04d.tif' "$2" "$i")"
  done
}
