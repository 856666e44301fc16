# Eigen brings its own vector code, and takes half as long again to compile at -O3.
firstk_sources(sources TOGETHER rows+gradient+polynomial+collective
  ALONE gradient/least_squares.cpp)
firstk_optimize(-O2 gradient/least_squares.cpp)
add_library(firstk_codes STATIC ${sources})
target_link_libraries(firstk_codes PUBLIC firstk_lib)
