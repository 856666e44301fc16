include(CMakeFindDependencyMacro)
# Each major version of Eigen refuses a request for another, and all from 3.4 on will do.
find_dependency(Eigen3 NO_MODULE)
include(${CMAKE_CURRENT_LIST_DIR}/firstk-targets.cmake)
