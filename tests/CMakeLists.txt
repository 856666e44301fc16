find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, so their own code is not worth optimising.
add_compile_options(-O0)

firstk_sources(sources .)
add_executable(firstk_tests ${sources})
target_link_libraries(firstk_tests PRIVATE firstk_lib nlohmann_json::nlohmann_json GTest::gtest_main)
gtest_discover_tests(firstk_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
