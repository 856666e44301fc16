# firstk_sources(VARIABLE [FOLDERS FOLDER...] [TOGETHER A+B...] [ALONE FILE...] [EXCLUDE FILE...])
#
# Sets VARIABLE to what must be compiled for the C++ sources in and below FOLDERS, by default the
# current one. Most of a small source's time goes to headers, so each folder is compiled as one unit:
# a generated file that includes its sources. The private names within a unit must therefore differ.
# Folders under TOGETHER share the unit of the first, and a file under ALONE is compiled by itself.
#
# CMake's own UNITY_BUILD includes by absolute paths. Those end up in __FILE__, and ccache could not
# share such objects between checkouts.
function(firstk_sources variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;TOGETHER;ALONE;EXCLUDE")
  set(patterns *.cpp)
  if(arg_FOLDERS)
    list(TRANSFORM arg_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  list(REMOVE_ITEM sources ${arg_ALONE} ${arg_EXCLUDE})
  foreach(group IN LISTS arg_TOGETHER)
    string(REPLACE + ";" folders ${group})
    foreach(folder IN LISTS folders)
      list(GET folders 0 first_of_${folder})
    endforeach()
  endforeach()

  file(RELATIVE_PATH here ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(units "")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(NOT folder)
      set(folder .)
    endif()
    if(DEFINED first_of_${folder})
      set(folder ${first_of_${folder}})
    endif()
    firstk_unit(unit ${folder})
    list(APPEND units ${unit})
    string(APPEND text_of_${unit} "#include \"${here}/${source}\"  // NOLINT\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${text_of_${unit}}" @ONLY)
  endforeach()
  set(${variable} ${units} ${arg_ALONE} PARENT_SCOPE)
endfunction()

# Sets VARIABLE to the generated file of a folder.
function(firstk_unit variable folder)
  cmake_path(SET path NORMALIZE ${CMAKE_CURRENT_BINARY_DIR}/${folder}/unit.cpp)
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

# firstk_optimize(OPTION FILE_OR_FOLDER...)
#
# Lowers the optimisation of a release build, for code that takes long to compile and little to run.
function(firstk_optimize option)
  foreach(source IN LISTS ARGN)
    if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${source})
      firstk_unit(source ${source})
    endif()
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:${option}>)
  endforeach()
endfunction()
