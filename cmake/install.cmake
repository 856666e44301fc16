include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/firstk)

install(TARGETS firstk_cli)
install(TARGETS firstk firstk_master_shared firstk_worker_shared EXPORT firstk)
install(DIRECTORY include/firstk TYPE INCLUDE)
install(EXPORT firstk NAMESPACE firstk:: FILE firstk-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(firstk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/firstk-config.cmake ${PROJECT_BINARY_DIR}/firstk-config-version.cmake
  DESTINATION ${package_folder})
install(FILES README.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
# These are headers alone, so their code is in our binaries.
foreach(package libasio-dev libcli11-dev libeigen3-dev libfast-float-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}
    DESTINATION ${CMAKE_INSTALL_DOCDIR}/bundled OPTIONAL)
endforeach()
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The firstk developers")
set(CPACK_PACKAGE_DESCRIPTION
  "The firstk program, and the C++ library with its headers and CMake package.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
# dpkg-shlibdeps adds the libraries that the binaries load.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev (>= 3.4)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, openmpi-bin, slurm-client")
include(CPack)
