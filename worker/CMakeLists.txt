firstk_sources(sources TOGETHER .+python+store+transfer+tasks)
add_library(firstk_worker STATIC ${sources})
target_link_libraries(firstk_worker PUBLIC firstk_codes PRIVATE nlohmann_json::nlohmann_json)
