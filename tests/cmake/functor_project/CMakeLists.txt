# Builds PROGRAM on one functor: from the sources in SCULL_SOURCE if that is set, or else from the
# package, of which it asks for VERSION and COMPONENT.
cmake_minimum_required(VERSION 3.25)
project(functor LANGUAGES CXX)

if(SCULL_SOURCE)
  add_subdirectory(${SCULL_SOURCE} scull EXCLUDE_FROM_ALL SYSTEM)
else()
  find_package(scull ${VERSION} REQUIRED COMPONENTS ${COMPONENT})
endif()

add_executable(program ${PROGRAM})
target_link_libraries(program PRIVATE scull::softmax)
# So that every library on the link line shows among the program's needs.
target_link_options(program PRIVATE LINKER:--no-as-needed)
