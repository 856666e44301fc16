# shellcheck shell=bash
# Builds the wheel in dist/, with the libraries that it needs and their licences.
# shellcheck disable=SC2154  # common.sh is sourced first

work=build-wheel/packing

# compile_wheel FOLDER [CMAKE_OPTION...]: builds in FOLDER, and leaves the wheel unpacked in $work.
compile_wheel() {
  local options=("${@:2}")
  if [[ -n ${CI:-} ]]; then options+=(-DFIRSTK_WERROR=ON); fi
  CMAKE_BUILD_PARALLEL_LEVEL=$jobs pip wheel --quiet --no-deps --no-build-isolation \
    --config-settings "build-dir=$1" "${options[@]/#/--config-settings=cmake.args=}" \
    --wheel-dir "$work/plain" .
  # Copies the libraries in, under names of their own, so that they cannot clash with NumPy's.
  auditwheel repair --wheel-dir "$work/repaired" "$work"/plain/*.whl 2>"$work/log" ||
    { cat "$work/log" >&2 && exit 1; }
  wheel unpack --dest "$work" "$work"/repaired/*.whl >/dev/null

  licences=$(echo "$work"/firstk-*/*.dist-info)/licenses/bundled
  mkdir -p "$licences"
  cp "$venv"/lib/*/site-packages/pybind11-*.dist-info/licenses/LICENSE "$licences/pybind11"
}

# Prints the former file name of each library that auditwheel copied in, up to its first dot.
bundled_libraries() {
  basename --multiple "$work"/firstk-*/firstk.libs/* | sed -E 's/-[0-9a-f]{8}\..*//'
}

# With conda-forge's compiler and libraries, for any system with glibc 2.28 or later.
compile_portable_wheel() {
  local headers=(asio cli11 eigen fast_float fmt nlohmann_json) tools libraries python name
  tools=$(conda_environment compiler gxx_linux-64=16 sysroot_linux-64=2.28)
  python=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  python=$(conda_environment python "python=$python")/include/python$python
  # OpenSSL would otherwise look for its configuration in the builder's home on every machine.
  # This build of libxml2, which libarchive loads, does without ICU's 40 MB.
  libraries=$(conda_environment libraries --relocate-prefix /usr/lib "${headers[@]}" isa-l \
    libutf8proc openblas 'openssl=3' 'libarchive=*=lgpl*' 'libxml2-16=*=hbdfff7e_*')

  # Old systems have an old libstdc++, so the binaries bring the parts of it that they use.
  CXX=$tools/bin/x86_64-conda-linux-gnu-g++ CXXFLAGS=-DFMT_HEADER_ONLY \
    LDFLAGS="-static-libstdc++ -Wl,--as-needed,-rpath-link,$libraries/lib" \
    AUDITWHEEL_LD_LIBRARY_PATH=$libraries/lib AUDITWHEEL_PLAT=manylinux_2_28_x86_64 \
    compile_wheel "build-wheel-${tools##*-}-${libraries##*-}" \
    "-DCMAKE_PREFIX_PATH=$libraries" "-DPython_INCLUDE_DIR=$python"

  local records=("$tools"/conda-meta/libstdcxx-[0-9]*.json) record folder
  for name in "${headers[@]}"; do records+=("$libraries/conda-meta/$name"-[0-9]*.json); done
  for name in $(bundled_libraries); do
    records+=("$(grep -l "\"lib/$name\.[^/]*\"" "$libraries"/conda-meta/*.json | head -n 1)")
  done
  for record in "${records[@]}"; do
    name=$(python -c 'import json; print(json.load(open(0))["extracted_package_dir"])' <"$record")
    for folder in "$name"/{info,share}/licenses; do
      if [[ -d $folder ]]; then cp -rT "$folder" "$licences/${name##*/}"; fi
    done
  done
}

# With this system's compiler and libraries, for systems that are at least as new.
compile_native_wheel() {
  local packages=(libeigen3-dev libasio-dev libcli11-dev nlohmann-json3-dev libfast-float-dev) name
  say "Without micromamba on x86-64, the wheel needs a system as new as this one."
  compile_wheel build-wheel
  if ! have dpkg-query; then
    say "Without dpkg, the wheel lacks the licences of firstk.libs/; add them before you share it."
    return
  fi
  for name in $(ldd build-wheel/firstk | awk '$3 ~ /^\// {print $3}' | xargs realpath); do
    name=${name##*/}
    if grep -qxF "${name%%.*}" <<<"$(bundled_libraries)"; then
      packages+=("$(dpkg-query --search "*/$name" | sed -n '1s/:.*//p')")
    fi
  done
  for name in "${packages[@]}"; do cp "/usr/share/doc/$name/copyright" "$licences/$name"; done
}

make_wheel() {
  install_python_tools
  rm -rf "$work" dist/*.whl
  PATH=$venv/bin:$PATH
  if have micromamba && [[ $(uname -m) == x86_64 ]]; then
    compile_portable_wheel
  else
    compile_native_wheel
  fi
  # Several licences only refer to these, such as the GPL.
  if [[ -d /usr/share/common-licenses ]]; then cp -rL /usr/share/common-licenses "$licences"; fi
  wheel pack --dest-dir dist "$work"/firstk-* >/dev/null
}
