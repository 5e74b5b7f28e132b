# Finds nvcc and sets its flags.
include_guard()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin
               REQUIRED)
endif()
set(scull_choose_architectures OFF)
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(scull_choose_architectures ON)
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # so that a program starts where CUDA is not installed
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.26 AND NOT TARGET CUDA::nvToolsExt)
  # Debian 12's CMake fails unless this target exists, and recent toolkits have no such library.
  add_library(CUDA::nvToolsExt INTERFACE IMPORTED)
endif()
find_package(CUDAToolkit 12 REQUIRED)

if(scull_choose_architectures)
  # Machine code for each family that this nvcc knows, and PTX of the last for cards yet to come.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE scull_known)
  set(scull_architectures)
  foreach(architecture 75 80 86 89 90 100 110 120)
    if(scull_known MATCHES "sm_${architecture}\n")
      list(APPEND scull_architectures ${architecture}-real)
    endif()
  endforeach()
  string(REGEX REPLACE "-real$" "" scull_architectures "${scull_architectures}")
  set(CMAKE_CUDA_ARCHITECTURES ${scull_architectures} CACHE STRING "CUDA architectures" FORCE)
endif()
message(STATUS "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")

if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake knows the flag from 3.25.2
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
if(NOT CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

set(scull_cuda_flags --expt-relaxed-constexpr --extended-lambda -Xptxas=--warn-on-spills
    -Xcompiler=-ffp-contract=off,-ffunction-sections,-fdata-sections
    -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers,-Wno-psabi,-Wno-restrict)
# By default CUDA 13 packs only PTX. This cuts the device code to about a third.
list(APPEND scull_cuda_flags -Xfatbin=-compress-all)
# fmt 9 turns constexpr off for nvcc, but still checks its format strings at compile time.
list(APPEND scull_cuda_flags -DFMT_USE_CONSTEXPR=1)
# Matrix<const T> has a conversion to itself, which is harmless.
list(APPEND scull_cuda_flags -diag-suppress=554)
if(SCULL_WERROR)
  list(APPEND scull_cuda_flags --Werror=all-warnings -Xptxas=--warning-as-error -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${scull_cuda_flags}>")

list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE SCULL_GPU_HOST_FLAGS)
set(SCULL_GPU_RUNTIME CUDA::cudart_static)
