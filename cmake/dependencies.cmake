find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED)
find_package(PkgConfig QUIET)
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(OpenSSL 3 QUIET)
find_package(fmt QUIET)
find_package(FastFloat QUIET)
find_package(nlohmann_json QUIET)
find_package(CLI11 QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(OpenBLAS QUIET IMPORTED_TARGET openblas)
  pkg_check_modules(ISAL QUIET IMPORTED_TARGET libisal)
  pkg_check_modules(LibArchive QUIET IMPORTED_TARGET libarchive)
endif()
find_path(ASIO_INCLUDE_DIR asio.hpp)

# One error names all that is missing, as under pip there is no script to install it.
set(results PkgConfig_FOUND Eigen3_FOUND OpenSSL_FOUND fmt_FOUND FastFloat_FOUND nlohmann_json_FOUND
  CLI11_FOUND OpenBLAS_FOUND ISAL_FOUND LibArchive_FOUND ASIO_INCLUDE_DIR)
set(packages pkg-config libeigen3-dev libssl-dev libfmt-dev libfast-float-dev nlohmann-json3-dev
  libcli11-dev libopenblas-dev libisal-dev libarchive-dev libasio-dev)
set(missing "")
foreach(result package IN ZIP_LISTS results packages)
  if(NOT ${result})
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "firstk needs libraries that were not found. On Debian or Ubuntu:\n"
                      "  sudo apt-get install${missing}")
endif()

# The C++ sources of a folder and of the folders below it.
function(firstk_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
