find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 3 REQUIRED CONFIG HINTS ${pybind11_hint})

firstk_sources(sources FOLDERS native)
pybind11_add_module(firstk_python NO_EXTRAS ${sources})
target_link_libraries(firstk_python PRIVATE firstk_master)
# The master calls no BLAS, so the module brings none into NumPy's process.
target_link_options(firstk_python PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
target_compile_definitions(firstk_python PRIVATE FIRSTK_VERSION="${PROJECT_VERSION}")
add_dependencies(firstk_python firstk_cli)

set(package ${PROJECT_BINARY_DIR}/python/firstk)
set_target_properties(firstk_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS firstk_python firstk_cli DESTINATION firstk)
else()
  # With these links, PYTHONPATH=build/python imports the package as it is in the checkout.
  file(GLOB modules CONFIGURE_DEPENDS firstk/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(file IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/firstk)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
