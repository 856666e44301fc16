find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, so their own code is not worth optimising.
add_compile_options(-O0)

firstk_sources(sources .)
add_executable(firstk_tests ${sources})
target_link_libraries(firstk_tests PRIVATE
  firstk::firstk firstk_bench nlohmann_json::nlohmann_json GTest::gtest_main)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "FIRSTK_PROGRAM=\"${PROJECT_BINARY_DIR}/firstk\";FIRSTK_SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples\"")
gtest_discover_tests(firstk_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

add_test(NAME Example.PowerIteration COMMAND firstk_example_power_iteration)
add_test(NAME Example.CustomModel COMMAND firstk_example_custom_model)
