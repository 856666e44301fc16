firstk_sources(sources ALONE parser.cpp)
firstk_optimize(-O1 .)
# CLI11 is large, runs once, and takes several times as long to compile when optimised.
firstk_optimize(-O0 parser.cpp)
add_executable(firstk_cli ${sources})
target_link_libraries(firstk_cli PRIVATE firstk_bench CLI11::CLI11)
set_target_properties(firstk_cli PROPERTIES
  OUTPUT_NAME firstk
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(parser.cpp PROPERTIES
  COMPILE_DEFINITIONS FIRSTK_VERSION="${PROJECT_VERSION}")
