firstk_sources(sources FOLDERS simulator lab output TOGETHER simulator+lab)
firstk_optimize(-O2 simulator)
firstk_optimize(-O1 output)
add_library(firstk_bench STATIC ${sources})
target_link_libraries(firstk_bench PUBLIC firstk_master firstk_worker
                      PRIVATE nlohmann_json::nlohmann_json)

if(FIRSTK_WHOLE_PROJECT)
  add_subdirectory(baselines)
  add_subdirectory(kernels)
endif()
