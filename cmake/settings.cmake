if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# There are no C++ modules, and to scan for them takes time and further tools.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# The same objects go into the program, the shared libraries and the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(GNUInstallDirs)

# With paths relative to the checkout, all build folders and checkouts share their objects. So pip
# compiles only the Python module after another build.
find_program(FIRSTK_CCACHE ccache)
if(PROJECT_IS_TOP_LEVEL AND FIRSTK_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${FIRSTK_CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Werror=thread-safety)
endif()
if(FIRSTK_WERROR)
  add_compile_options(-Werror)
endif()

# Sanitizers keep Clang from vectorising, and it would say so for each loop.
if(FIRSTK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-pass-failed)
endif()
if(FIRSTK_SANITIZE STREQUAL thread)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(FIRSTK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
