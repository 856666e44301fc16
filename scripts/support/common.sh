# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.

set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/../.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# With these, checkouts in different folders share their compiled objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# CMake's default. Under pip it would be g++, which ccache takes for another compiler.
export CXX=${CXX:-c++}

build_packages=(
  g++ cmake ninja-build pkg-config ccache libopenblas-dev libeigen3-dev libasio-dev libssl-dev
  libisal-dev libarchive-dev libcli11-dev libfmt-dev nlohmann-json3-dev libfast-float-dev
)

cache=${XDG_CACHE_HOME:-$HOME/.cache}/firstk
venv=$cache/venv-$(cksum <scripts/support/requirements.txt | cut -d ' ' -f 1)

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# install_packages [PACKAGE...]: what the build needs, and these Debian packages too.
install_packages() {
  local wanted=("${build_packages[@]}" "$@") missing=() as_root=(env) package
  if ! have apt-get || ! have dpkg-query; then
    say "This system has no apt. Going on, assuming that it has its own versions of:"
    say "  ${wanted[*]}"
    return
  fi

  for package in "${wanted[@]}"; do
    if [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) != *"ok installed"* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! have sudo || ! sudo true; then
      say "That needs root. Have this run as root, then try again:"
      say "  apt-get update && apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo env)
  fi
  local apt=("${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One broken third-party source fails the update, yet need not stop the install.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the package lists as they are."
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Makes the virtual environment $venv, once.
install_python_tools() {
  install_packages python3-dev python3-venv
  [[ -f $venv/complete && -x $venv/bin/python ]] && return
  say "Installing scripts/support/requirements.txt in $venv"
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement scripts/support/requirements.txt
  touch "$venv/complete"
}

# For CMake. Builds that have the same ones share their objects.
compiler_options() {
  if have ccache; then printf '%s ' -DCMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
  if [[ -n ${CI:-} ]]; then printf '%s ' -DFIRSTK_WERROR=ON; fi
}

# configure FOLDER [CMAKE_OPTION...]: an optimised build, unless the options say otherwise.
configure() {
  local folder=$1 further options=(-DCMAKE_BUILD_TYPE=Release -DFIRSTK_SANITIZE=OFF)
  shift
  # A folder that is already configured must keep its generator.
  if [[ ! -f $folder/CMakeCache.txt ]] && have ninja; then options+=(-G Ninja); fi
  read -ra further <<<"$(compiler_options)"
  options+=("${further[@]}")
  cmake -S . -B "$folder" --log-level=WARNING "${options[@]}" "$@" >&2
}

# build/ with the tests and the Python package.
configure_everything() {
  install_packages libgtest-dev
  install_python_tools
  configure build -DFIRSTK_TESTS=ON -DFIRSTK_PYTHON_MODULE=ON -DPython_EXECUTABLE="$venv/bin/python"
}

# build FOLDER [TARGET...]
build() {
  cmake --build "$1" --parallel "$jobs" --target "${2:-all}" "${@:3}" >&2
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"
}
