include_guard()

# math_library(NAME [SIMD file...] [DEPS target...])
#
# One library for one functor, also known as scull::NAME, from the files of that name:
#
#   NAME.cc       every build
#   NAME.cu.cc    every GPU build: host code that calls GPU libraries
#   NAME.cu       CUDA and the emulator; HIP too, unless there is a NAME.hip.cu
#   NAME.hip.cu   HIP
#
# SIMD names the functor's microkernels, which are compiled once for each instruction set.
function(math_library name)
  scull_parse_arguments("math_library(${name})" "" "SIMD;DEPS" ${ARGN})

  # Globs, so that a file added later is found by the next build.
  foreach(kind cc cu.cc cu hip.cu)
    string(REPLACE "." "_" variable ${kind})
    file(GLOB ${variable} CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${name}.${kind}")
  endforeach()
  if(NOT cc AND NOT cu_cc AND NOT cu AND NOT hip_cu)
    message(FATAL_ERROR "math_library(${name}): none of ${name}.cc, ${name}.cu, ${name}.cu.cc "
                        "and ${name}.hip.cu is in ${CMAKE_CURRENT_SOURCE_DIR}")
  endif()

  set(deps ${arg_DEPS} device_context tensor enforce)
  set(private_deps)
  if(arg_SIMD)
    list(APPEND deps jit_kernel_helper)
    list(APPEND private_deps scull_simd)
  endif()
  set(contents DEPS ${deps} PRIVATE_DEPS ${private_deps} SRCS ${cc} ${arg_SIMD})
  if(WITH_ROCM_PLATFORM AND hip_cu)
    hip_library(${name} ${contents} ${cu_cc} ${hip_cu})
  elseif(WITH_ROCM_PLATFORM)
    hip_library(${name} ${contents} ${cu_cc} ${cu})
  elseif(SCULL_WITH_GPU)
    nv_library(${name} ${contents} ${cu_cc} ${cu})
  else()
    cc_library(${name} ${contents})
  endif()
endfunction()
