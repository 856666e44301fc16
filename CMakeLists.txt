cmake_minimum_required(VERSION 3.22)
project(firstk VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Coded matrix products and linear models that do not wait for slow workers")

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  set(FIRSTK_WHOLE_PROJECT ON)
  find_package(GTest QUIET)
endif()
option(FIRSTK_TESTS "Build the tests" ${GTest_FOUND})
option(FIRSTK_PYTHON_MODULE "Build the Python package, which needs pybind11" OFF)
option(FIRSTK_WERROR "Treat warnings as errors" OFF)
set(FIRSTK_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UBSan, thread for ThreadSanitizer")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/sources.cmake)

add_subdirectory(lib)
add_subdirectory(codes)
add_subdirectory(master)
add_subdirectory(worker)
add_subdirectory(bench)
add_subdirectory(cli)

if(FIRSTK_PYTHON_MODULE)
  add_subdirectory(python)
endif()

if(NOT SKBUILD)
  include(cmake/libraries.cmake)
endif()

if(FIRSTK_WHOLE_PROJECT)
  add_subdirectory(examples)
  include(cmake/install.cmake)
endif()

if(FIRSTK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
