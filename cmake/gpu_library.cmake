include_guard()

set(scull_back_ends)
foreach(option WITH_GPU WITH_ROCM_PLATFORM WITH_GPU_EMULATION)
  if(${option})
    list(APPEND scull_back_ends ${option})
  endif()
endforeach()
list(LENGTH scull_back_ends SCULL_WITH_GPU)
if(SCULL_WITH_GPU GREATER 1)
  list(JOIN scull_back_ends " and " scull_back_ends)
  message(FATAL_ERROR "A build has one GPU back end, but ${scull_back_ends} are on")
endif()

# Hands each .cu file to the back end's compiler, and gives each .cu.cc file the vendor's headers.
# These are properties of the files and not of a target, so that plain .cc files compile to the same
# objects under every preset.
function(scull_gpu_sources)
  foreach(source IN LISTS ARGN)
    if(source MATCHES "\\.cu\\.cc$")
      set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS ${SCULL_GPU_HOST_FLAGS})
    elseif(source MATCHES "\\.cu$" AND WITH_ROCM_PLATFORM)
      set_property(SOURCE ${source} PROPERTY LANGUAGE HIP)
    elseif(source MATCHES "\\.cu$" AND WITH_GPU_EMULATION)
      set_property(SOURCE ${source} PROPERTY LANGUAGE CXX)
      # Kernels say `#pragma unroll`, and view shared memory as several types.
      set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -Wno-unknown-pragmas
                                                             -fno-strict-aliasing)
    elseif(source MATCHES "\\.cu$")
      set_property(SOURCE ${source} PROPERTY LANGUAGE CUDA)
    endif()
  endforeach()
endfunction()

# gpu_library(NAME [SRCS file...] [DEPS target...] [PRIVATE_DEPS target...])
#
# A cc_library whose SRCS may be .cu and .cu.cc files too. A build with no GPU back end skips it.
function(gpu_library name)
  scull_parse_arguments("gpu_library(${name})" "" "SRCS;DEPS;PRIVATE_DEPS" ${ARGN})
  if(SCULL_WITH_GPU)
    scull_gpu_sources(${arg_SRCS})
    cc_library(${name} ${ARGN})
  endif()
endfunction()

# A gpu_library for CUDA and the emulator only.
function(nv_library name)
  if(NOT WITH_ROCM_PLATFORM)
    gpu_library(${name} ${ARGN})
  endif()
endfunction()

# A gpu_library for HIP only.
function(hip_library name)
  if(WITH_ROCM_PLATFORM)
    gpu_library(${name} ${ARGN})
  endif()
endfunction()
