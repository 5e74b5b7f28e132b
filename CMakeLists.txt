cmake_minimum_required(VERSION 3.25)

# project() would report this without saying what to install.
find_program(SCULL_DEFAULT_COMPILER NAMES c++ g++ clang++)
if(NOT (SCULL_DEFAULT_COMPILER OR CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR DEFINED ENV{CXX}))
  message(FATAL_ERROR "scull needs a C++20 compiler. On Debian or Ubuntu:\n"
                      "  sudo apt-get install g++\n")
endif()
project(scull VERSION 0.1.0 LANGUAGES CXX)

option(WITH_GPU "Build the CUDA back end" OFF)
option(WITH_ROCM_PLATFORM "Build the HIP back end" OFF)
option(WITH_GPU_EMULATION "Build the GPU kernels for an emulator that runs on the CPU" OFF)
option(WITH_PYTHON "Build the Python package" OFF)
option(WITH_TESTING "Build the tests" OFF)
option(WITH_BENCHMARKS "Build the functor benchmarks" OFF)
option(SCULL_INSTALL "Let cmake --install install the C++ package" ${PROJECT_IS_TOP_LEVEL})
option(SCULL_WERROR "Treat warnings as errors" OFF)
set(SCULL_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
set(SCULL_OPS "" CACHE STRING "The operators to build into the runtime; empty means all")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/scull.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(paddle/fluid)
if(SCULL_INSTALL)
  include(cmake/install.cmake)
endif()

# A project that adds this folder gets only the libraries, whatever its own WITH_TESTING says.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(tools/machine_peak)
add_subdirectory(tools/cli)
add_subdirectory(examples)

if(WITH_PYTHON)
  add_subdirectory(paddle/fluid/pybind)
endif()

if(WITH_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(WITH_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
