firstk_sources(sources .)
add_library(firstk_lib STATIC ${sources})
target_compile_features(firstk_lib PUBLIC cxx_std_20)
target_include_directories(firstk_lib PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(firstk_lib SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(firstk_lib
  PUBLIC fmt::fmt Threads::Threads Eigen3::Eigen
  PRIVATE PkgConfig::OpenBLAS PkgConfig::ISAL OpenSSL::SSL FastFloat::fast_float
          PkgConfig::LibArchive nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
# Eigen would otherwise start OpenMP threads in the host program.
target_compile_definitions(firstk_lib PRIVATE EIGEN_DONT_PARALLELIZE)
