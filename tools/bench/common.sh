# shellcheck shell=bash
# Sourced by each benchmark: a scratch folder, the built programs on PATH, and rows of results.

set -euo pipefail
export LC_ALL=C
bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PATH=$PATH:$bench/../../build/bin
# shellcheck disable=SC2034
energy=$(dirname "$(command -v clsched-run)")/../lib/energy.so
# For the peers: by default the Python that tools/test installs, which has zarr 3.
python=${BENCH_PYTHON:-$bench/../../build/python/bin/python}
[[ -x $python ]] || python=python3
scratch=$(mktemp -d -p "${BENCH_DIR:-/dev/shm}" clsched-bench-XXXXXX)
missed=0
trap 'status=$?; rm -rf "$scratch"; exit $((status ? status : $missed))' EXIT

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

# steady FOLDER N: the seconds for each output, by their time stamps from the Nth to the last.
steady() {
  stat -c %.6Y "$1"/*.tif | sort -n | awk -v n="$2" 'NR == n { t = $1 } END { printf "%.4g", ($1 - t) / (NR - n) }'
}

# timed COMMAND...: prints the seconds that the whole process takes.
timed() {
  local start=$EPOCHREALTIME
  "$@" >&2 || return
  calc "$EPOCHREALTIME - $start"
}

# least_of N COMMAND...: the shortest of N such times.
least_of() {
  local i
  for ((i = 0; i < $1; i++)); do
    timed "${@:2}"
    echo
  done | sort -g | sed -n 1p
}

# same_image LABEL OURS THEIRS
same_image() { target "distance to $1" "$(python3 "$bench/peers/distance.py" "$2" "$3")" "<= 1e-4"; }

# have PROGRAM PACKAGES: whether a peer is there. If not, says what to install.
have() {
  command -v "$1" >/dev/null && return
  echo "$1 is left out: install $2, and build again"
  return 1
}

# measure SIDE COMMAND...: runs a program that prints lines of "NAME VALUE", and keeps each as got[SIDE.NAME].
declare -A got
measure() {
  local side=$1 name value
  "${@:2}" >"$scratch/measured"
  while read -r name value; do
    got[$side.$name]=$value
  done <"$scratch/measured"
}

# micros LABEL SIDE.NAME: a row for a time that was measured in seconds.
micros() { row "$1" "$(calc "1e6 * ${got[$2]}")" us; }

# same_result SIDE: stops unless that side computed what clsched did.
same_result() {
  [[ ${got[$1.result]} == "${got[clsched.result]}" ]] && return
  echo "$1 computed ${got[$1.result]}, but clsched ${got[clsched.result]}" >&2
  exit 2
}

# best_starpu "NAME..." "SCHEDULER:WORKERS..." COMMAND...: runs StarPU with each setting. For each name, it
# prints the least time, and keeps it as got[best.NAME].
best_starpu() {
  local setting name
  local -A winner
  for setting in $2; do
    # hwloc's plug-ins are not needed, and a host's own may not suit a bundled hwloc.
    STARPU_HOME=$scratch STARPU_SILENT=1 HWLOC_PLUGINS_PATH=$scratch/none \
      STARPU_SCHED=${setting%:*} STARPU_NCPU=${setting#*:} measure StarPU "${@:3}"
    same_result StarPU
    for name in $1; do
      if [[ ! -v winner[$name] || $(calc "${got[StarPU.$name]} < ${got[best.$name]}") == 1 ]]; then
        got[best.$name]=${got[StarPU.$name]}
        winner[$name]="${setting%:*}, CPU workers: ${got[StarPU.workers]}"
      fi
    done
  done
  for name in $1; do
    micros "$name: StarPU at its best (${winner[$name]})" "best.$name"
  done
}

# watch_run COMMAND...: runs it into log.txt, and samples its resident KiB, threads and descriptors into samples.txt.
watch_run() {
  "$@" 2>log.txt &
  local descriptors
  : >samples.txt
  while descriptors=("/proc/$!/fd"/*) && awk -v descriptors=${#descriptors[@]} '/^VmRSS/ { rss = $2 }
    /^Threads/ { threads = $2 } END { if (!rss) exit 1; print rss, threads, descriptors }' "/proc/$!/status" \
    >>samples.txt 2>/dev/null; do
    sleep 0.1
  done
  wait $! || { cat log.txt >&2 && exit 2; }
}

# most_in COLUMN FROM TO: the largest of those samples between two shares of the run.
most_in() {
  awk -v column="$1" -v from="$2" -v to="$3" -v all="$(wc -l <samples.txt)" \
    'NR > from * all && NR <= to * all && $column > most { most = $column } END { print most }' samples.txt
}

# stays_flat: compares the second half of that run with its second quarter.
stays_flat() {
  local early
  early=$(calc "$(most_in 1 0.25 0.5) / 1024")
  target "resident MiB late in the run, after $early early" "$(calc "$(most_in 1 0.5 1) / 1024")" "<= $(calc "1.1 * $early")"
  target "threads, after $(most_in 2 0.25 0.5)" "$(most_in 2 0.5 1)" "<= $(($(most_in 2 0.25 0.5) + 4))"
  target "file descriptors, after $(most_in 3 0.25 0.5)" "$(most_in 3 0.5 1)" "<= $(($(most_in 3 0.25 0.5) + 2 * $(nproc) + 4))"
}
