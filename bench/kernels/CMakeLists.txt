find_package(benchmark QUIET)
if(benchmark_FOUND)
  foreach(name gf256_kernel gradient_kernel read_kernel schedule_kernel zipline_kernel)
    add_executable(firstk_${name} ${name}.cpp)
    target_link_libraries(firstk_${name} PRIVATE
      firstk_master firstk::openblas firstk::isal benchmark::benchmark)
    set_target_properties(firstk_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  endforeach()
endif()
