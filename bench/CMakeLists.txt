firstk_sources(simulator simulator)
firstk_sources(lab lab)
firstk_sources(output output)
add_library(firstk_bench STATIC ${simulator} ${lab} ${output})
target_link_libraries(firstk_bench PUBLIC firstk_master firstk_worker
                      PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -O1)

if(FIRSTK_WHOLE_PROJECT)
  add_subdirectory(peers)
  add_subdirectory(kernels)
endif()
