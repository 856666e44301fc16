firstk_sources(sources .)
add_library(firstk_codes STATIC ${sources})
target_link_libraries(firstk_codes PUBLIC firstk_lib)
