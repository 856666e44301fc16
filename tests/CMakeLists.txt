find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, so their own code is not worth optimising.
add_compile_options(-O0)

# Only real sessions have the master's two threads. The simulator has one.
if(FIRSTK_SANITIZE STREQUAL thread)
  set(folders FOLDERS support processes master/api)
endif()
firstk_sources(sources ${folders}
  TOGETHER support+fuzz bench/lab+bench/output codes+worker
           lib/base+lib/matrix+lib/model+lib/net+lib/optimize+lib/wire
           master+master/api+master/checkpoint+master/data
           master/matmul+master/polynomial+master/schemes master/train+master/drivers
  # It holds the checkout's path, so ccache cannot share it.
  ALONE support/paths.cpp
  EXCLUDE install/project/whole_api.cpp)
add_executable(firstk_tests ${sources} ${PROJECT_SOURCE_DIR}/cli/summary.cpp)
target_link_libraries(firstk_tests PRIVATE
  firstk_bench nlohmann_json::nlohmann_json LibArchive::LibArchive GTest::gtest_main)
# Of several copies of a template's code the linker keeps the first, and the tests' are unoptimised.
set(product "$<TARGET_FILE:firstk_bench>")
foreach(part master worker codes lib)
  string(APPEND product ",$<TARGET_FILE:firstk_${part}>")
endforeach()
target_link_options(firstk_tests PRIVATE LINKER:--whole-archive,${product},--no-whole-archive)
# A Cluster looks for the firstk program beside its own code.
set_target_properties(firstk_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(firstk_tests firstk_cli)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "FIRSTK_PROGRAM=\"${PROJECT_BINARY_DIR}/firstk\";FIRSTK_SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples\"")
gtest_discover_tests(firstk_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 300 ENVIRONMENT FIRSTK_CHECK_INVARIANTS=1)

# The tests in install/ build it outside the tree. Here it is only for the linter.
add_executable(firstk_whole_api EXCLUDE_FROM_ALL install/project/whole_api.cpp)
target_link_libraries(firstk_whole_api PRIVATE firstk::firstk)

add_test(NAME Example.PowerIteration COMMAND firstk_example_power_iteration)
add_test(NAME Example.CustomModel COMMAND firstk_example_custom_model)

# The system's Python comes first, since that is where its package manager puts NumPy.
find_program(FIRSTK_PYTHON python3 HINTS /usr/bin)
if(FIRSTK_PYTHON AND NOT FIRSTK_SANITIZE STREQUAL thread)
  set(suites Reading Writing)
  # A sanitizer reserves terabytes of address space.
  if(NOT FIRSTK_SANITIZE)
    list(APPEND suites UnderOneGigabyte)
  endif()
  foreach(suite IN LISTS suites)
    add_test(NAME Python.${suite}
      COMMAND ${FIRSTK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/interop/python_test.py $<TARGET_FILE:firstk_cli> ${suite})
    set_tests_properties(Python.${suite} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()

if(FIRSTK_PYTHON_MODULE)
  file(GLOB files CONFIGURE_DEPENDS python/*_test.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    # These run other people's programs, which must find no way out.
    set(wrapper "")
    if(name MATCHES "^(dask|ray)_test$")
      set(wrapper ${PROJECT_SOURCE_DIR}/scripts/isolated)
    elseif(name STREQUAL url_test)
      set(wrapper ${PROJECT_SOURCE_DIR}/scripts/s3)
    endif()
    set(python ${Python_EXECUTABLE})
    if(name STREQUAL torch_test)
      set(python ${PROJECT_SOURCE_DIR}/scripts/torch)
    endif()
    add_test(NAME Pytest.${name}
      COMMAND ${wrapper} ${python} -m pytest -q -p no:cacheprovider ${file})
    set_tests_properties(Pytest.${name} PROPERTIES
      TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()
