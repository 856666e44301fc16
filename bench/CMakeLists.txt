firstk_sources(sources simulator)
add_library(firstk_bench STATIC ${sources})
target_link_libraries(firstk_bench PUBLIC firstk_master firstk_worker)

add_subdirectory(peers)
add_subdirectory(kernels)
