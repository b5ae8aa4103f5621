# shellcheck shell=bash
# Sourced by the scripts in this folder: moves to the project's root, and installs and builds.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(gcc libc6-dev cmake ninja-build pkg-config ocl-icd-opencl-dev pocl-opencl-icd libvkfft-dev
  libclfft-dev libtiff-dev libpng-dev libyaml-dev libjansson-dev libexpat1-dev libblosc-dev libzstd-dev
  libdeflate-dev libhdf5-dev libmatio-dev zlib1g-dev libopenmpi-dev openmpi-bin)
# shellcheck disable=SC2034
test_packages=("${build_packages[@]}" check python3-numpy python3-tifffile python3-h5py python3-scipy
  mesa-opencl-icd g++ git)

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# install_missing PACKAGE...: from Debian or Ubuntu.
install_missing() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so these are taken to be installed: $*" >&2
    return
  fi
  for package; do
    # One status for each architecture, so "installed" is matched as a whole word.
    [[ $(dpkg-query -W -f ' ${db:Status-Status}' "$package" 2>/dev/null) == *' installed'* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# [build_targets="TARGET..."] build FOLDER [CMAKE_OPTION...]
build() {
  local generator=(-G Ninja) wanted
  read -ra wanted <<<"${build_targets:-all}"
  [[ ! -f $1/CMakeCache.txt ]] || generator=()
  cmake -S . -B "$1" "${generator[@]}" -DCLSCHED_OPS=ON "${@:2}" --log-level=WARNING
  cmake --build "$1" --parallel "$(nproc)" --target "${wanted[@]}"
}
