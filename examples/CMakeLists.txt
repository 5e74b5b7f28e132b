# This folder is also a project of its own: copy it, and build it against an installed scull.
cmake_minimum_required(VERSION 3.25)
project(scull_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(scull 0.1 REQUIRED)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_link_options(LINKER:--gc-sections)  # drops the kernels that a program never calls

add_executable(softmax_rows softmax_rows.cc)
target_link_libraries(softmax_rows PRIVATE scull::softmax)

add_executable(segment segment.cc)
target_link_libraries(segment PRIVATE scull::inference)
