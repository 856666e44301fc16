# What a user's program links: firstk::firstk, which is two shared libraries. Only the worker's
# needs OpenBLAS, which starts threads as it loads, so a program that never calls run_worker is
# spared them. Their dependencies stay private, and users need only Eigen's headers.

add_library(firstk INTERFACE)
add_library(firstk::firstk ALIAS firstk)
target_compile_features(firstk INTERFACE cxx_std_20)
target_include_directories(firstk INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(firstk INTERFACE Eigen3::Eigen)
# For local workers.
add_dependencies(firstk firstk_cli)

function(firstk_shared_library role file_name)
  add_library(firstk_${role}_shared SHARED $<TARGET_OBJECTS:firstk_${role}>)
  target_link_libraries(firstk_${role}_shared PRIVATE firstk_${role})
  target_link_options(firstk_${role}_shared PRIVATE
    LINKER:--as-needed,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  # Clang puts a sanitizer's runtime in the program, so a library leaves its symbols undefined.
  if(NOT FIRSTK_SANITIZE)
    target_link_options(firstk_${role}_shared PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(firstk_${role}_shared PROPERTIES
    OUTPUT_NAME ${file_name}
    EXPORT_NAME ${role}_library
    VERSION ${PROJECT_VERSION}
    # Releases keep the source interface, but the options' structs grow.
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(firstk INTERFACE firstk_${role}_shared)
endfunction()

firstk_shared_library(master firstk)
firstk_shared_library(worker firstk_worker)
# Part of the API, but no code of the master's pulls it out of its archive.
target_sources(firstk_master_shared PRIVATE
  "$<FILTER:$<TARGET_OBJECTS:firstk_lib>,INCLUDE,/model_file\\.cpp>")
