cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(firstk 0.1 REQUIRED)

foreach(name whole_api custom_model)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE firstk::firstk)
endforeach()
