cmake_minimum_required(VERSION 3.22)
project(firstk VERSION 0.1.0 LANGUAGES CXX)

option(FIRSTK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FIRSTK_WERROR "Treat warnings as errors" OFF)
option(FIRSTK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(lib)

if(FIRSTK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
