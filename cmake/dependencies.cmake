find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED)
# Where GNU libiconv is installed, as under conda, its header hides the C library's.
find_library(GNU_ICONV_LIBRARY iconv)
if(GNU_ICONV_LIBRARY)
  set(Iconv_IS_BUILT_IN OFF)
endif()
find_package(Iconv REQUIRED)

# One error names all that is missing, as under pip there is no script to install it.
set(missing "")
macro(firstk_need found debian_package)
  if(NOT ${found})
    string(APPEND missing " ${debian_package}")
  endif()
endmacro()

# Each major version of Eigen refuses a request for another, so the version is compared here.
find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  set(Eigen3_FOUND OFF)
endif()
firstk_need(Eigen3_FOUND libeigen3-dev)
find_package(OpenSSL 3 QUIET)
firstk_need(OpenSSL_FOUND libssl-dev)
find_package(LibArchive QUIET)
firstk_need(LibArchive_FOUND libarchive-dev)
find_package(fmt 8 QUIET)
firstk_need(fmt_FOUND libfmt-dev)
find_package(FastFloat QUIET)
firstk_need(FastFloat_FOUND libfast-float-dev)
find_package(nlohmann_json QUIET)
firstk_need(nlohmann_json_FOUND nlohmann-json3-dev)
find_package(CLI11 QUIET)
firstk_need(CLI11_FOUND libcli11-dev)
find_path(ASIO_INCLUDE_DIR asio.hpp)
firstk_need(ASIO_INCLUDE_DIR libasio-dev)

# Makes the target firstk::NAME of a C library. Systems differ in whether they ship pkg-config or
# CMake files for these, so we look for the files themselves. NAME_INCLUDE_DIR and NAME_LIBRARY
# override the search.
macro(firstk_find_library name header debian_package)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(firstk::${name} UNKNOWN IMPORTED)
    set_target_properties(firstk::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  else()
    string(APPEND missing " ${debian_package}")
  endif()
endmacro()

# Other BLAS libraries have a cblas.h too. OpenBLAS's own lies beside this header.
firstk_find_library(openblas openblas_config.h libopenblas-dev
  openblas openblas-pthread openblas-openmp openblas-serial)
firstk_find_library(isal isa-l/erasure_code.h libisal-dev)
firstk_find_library(utf8proc utf8proc.h libutf8proc-dev)

if(missing)
  message(FATAL_ERROR "firstk needs libraries that were not found, or are older than "
    "docs/installing.md says. On Debian or Ubuntu:\n  sudo apt-get install${missing}\n"
    "If they are installed elsewhere, add that folder to CMAKE_PREFIX_PATH.")
endif()
