# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.

set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/../.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

build_packages=(
  g++ cmake ninja-build ccache libopenblas-dev libeigen3-dev libasio-dev libssl-dev
  libisal-dev libarchive-dev libcli11-dev libfmt-dev nlohmann-json3-dev libfast-float-dev
  libutf8proc-dev
)
# shellcheck disable=SC2034  # for the scripts that run tests
test_packages=(iproute2 strace util-linux python3-numpy python3-scipy python3-pandas liblinear-tools)
# shellcheck disable=SC2034  # the last one names the functions in a report
sanitizer_packages=(clang-22 lld-22 libclang-rt-22-dev libomp-22-dev llvm-22)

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

# python_environment NAME FILE...: installs those requirements, once, and prints the folder.
python_environment() {
  local folder file requirements=()
  folder=$cache/$1-$(cat "${@:2}" | cksum | cut -d ' ' -f 1)
  if [[ ! -f $folder/complete || ! -x $folder/bin/python ]]; then
    say "Installing ${*:2} in $folder"
    for file in "${@:2}"; do requirements+=(--requirement "$file"); done
    python3 -m venv --clear "$folder" || return 1
    "$folder/bin/pip" install --quiet "${requirements[@]}" >&2 || return 1
    touch "$folder/complete"
  fi
  echo "$folder"
}

# Makes the virtual environment $venv, once.
install_python_tools() {
  install_packages python3-dev python3-venv
  python_environment venv scripts/support/requirements.txt >/dev/null
}

# conda_environment NAME PACKAGE...: installs these from conda-forge, once, and prints the folder.
conda_environment() {
  local folder
  folder=$cache/$1-$(cksum <<<"${*:2}" | cut -d ' ' -f 1)
  if [[ ! -f $folder/complete ]]; then
    if ! have micromamba; then
      say "This needs micromamba. Install it, then try again."
      return 1
    fi
    say "Installing from conda-forge: ${*:2}"
    rm -rf "$folder"
    micromamba create --quiet --yes --root-prefix "$cache/conda" --prefix "$folder" \
      --override-channels --channel conda-forge "${@:2}" >&2 || return 1
    touch "$folder/complete"
  fi
  echo "$folder"
}

# configure FOLDER [CMAKE_OPTION...]: an optimised build, unless the options say otherwise.
configure() {
  local folder=$1 options=(-DCMAKE_BUILD_TYPE=Release -DFIRSTK_SANITIZE=OFF)
  shift
  # A folder that is already configured must keep its generator.
  if [[ ! -f $folder/CMakeCache.txt ]] && have ninja; then options+=(-G Ninja); fi
  if [[ -n ${CI:-} ]]; then options+=(-DFIRSTK_WERROR=ON); fi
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

# run_tests FOLDER [CTEST_OPTION...]: with FIRSTK_NO_SKIPS set, a skipped test counts as failed.
run_tests() {
  local results=$PWD/$1/results.xml options=(--output-on-failure --no-tests=error)
  # These run only inside scripts/slurm.
  if [[ -z ${FIRSTK_TEST_SLURM:-} ]]; then options+=(--exclude-regex Slurm); fi
  export FIRSTK_CHECK_INVARIANTS=1
  # Many tests spend their time waiting for paced or silent workers.
  ctest --test-dir "$1" --parallel $((2 * jobs)) --output-junit "$results" "${options[@]}" "${@:2}"
  if [[ -n ${FIRSTK_NO_SKIPS:-} ]] && grep -q '<skipped' "$results"; then
    say "FIRSTK_NO_SKIPS is set, and tests were skipped. Their reasons are in $results."
    return 1
  fi
}
