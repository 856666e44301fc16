firstk_sources(sources .)
add_library(firstk_master STATIC ${sources})
target_link_libraries(firstk_master
  PUBLIC firstk_codes
  PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(launch/worker_program.cpp PROPERTIES
  COMPILE_DEFINITIONS FIRSTK_BUILT_PROGRAM="${PROJECT_BINARY_DIR}/firstk")
