# The linker takes an object whole. A master must not get those that lead to OpenBLAS or OpenMP, and
# cmake/libraries.cmake asks for the model file's by name.
firstk_sources(sources
  TOGETHER matrix+base+optimize net+wire io+io/categories+io/common+io/libsvm+io/mtx+io/numpy+io/supplier+io/table
  ALONE matrix/blas_product.cpp matrix/product.cpp model/gradient_sum.cpp model/model_file.cpp)
firstk_optimize(-O2 io net sections model/model_file.cpp)
add_library(firstk_lib STATIC ${sources})
target_compile_features(firstk_lib PUBLIC cxx_std_20)
target_include_directories(firstk_lib PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(firstk_lib SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(firstk_lib
  PUBLIC fmt::fmt Threads::Threads Eigen3::Eigen
  PRIVATE firstk::openblas firstk::isal firstk::utf8proc OpenSSL::SSL FastFloat::fast_float
          Iconv::Iconv LibArchive::LibArchive nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
# Eigen would otherwise start OpenMP threads in the host program.
target_compile_definitions(firstk_lib PRIVATE EIGEN_DONT_PARALLELIZE)
