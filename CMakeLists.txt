cmake_minimum_required(VERSION 3.22)
project(firstk VERSION 0.1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(GTest QUIET)
endif()
option(FIRSTK_TESTS "Build the tests" ${GTest_FOUND})
option(FIRSTK_WERROR "Treat warnings as errors" OFF)
option(FIRSTK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(lib)
add_subdirectory(codes)
add_subdirectory(master)
add_subdirectory(worker)
add_subdirectory(bench)
add_subdirectory(cli)

# What a user's program links. It needs the firstk program too, for its local workers.
add_library(firstk INTERFACE)
add_library(firstk::firstk ALIAS firstk)
target_link_libraries(firstk INTERFACE firstk_master firstk_worker)
add_dependencies(firstk firstk_cli)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
endif()

if(FIRSTK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
