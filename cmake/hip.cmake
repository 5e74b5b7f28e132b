# Finds ROCm's clang and sets its flags.
include_guard()

find_program(SCULL_HIPCONFIG hipconfig HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin
             REQUIRED)
function(scull_hipconfig option variable)
  execute_process(COMMAND ${SCULL_HIPCONFIG} --${option} OUTPUT_VARIABLE value ERROR_QUIET
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} "${value}" PARENT_SCOPE)
endfunction()
scull_hipconfig(rocmpath scull_rocm)
scull_hipconfig(hipclangpath scull_rocm_clang)

# Debian spreads ROCm over its multiarch folders, where neither CMake nor clang looks.
set(scull_debian_bitcode /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode)
if(scull_rocm STREQUAL "/usr" AND EXISTS ${scull_debian_bitcode})
  set(CMAKE_HIP_COMPILER_ROCM_ROOT ${PROJECT_BINARY_DIR}/rocm)
  file(CONFIGURE OUTPUT ${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib/cmake/hip-lang/hip-lang-config.cmake
       CONTENT "")
  scull_hipconfig(version scull_hip_version)
  string(REGEX MATCH "^[0-9.]+" scull_hip_version ${scull_hip_version})
  string(APPEND CMAKE_HIP_FLAGS " --rocm-path=/usr --hip-version=${scull_hip_version}"
                                " --hip-device-lib-path=${scull_debian_bitcode}")
  set(scull_clang_names clang++-15)  # the one that built that bitcode
endif()
if(NOT CMAKE_HIP_COMPILER AND NOT DEFINED ENV{HIPCXX})
  find_program(CMAKE_HIP_COMPILER NAMES ${scull_clang_names} clang++ HINTS ${scull_rocm_clang}
               REQUIRED)
endif()

set(scull_choose_architectures OFF)
if(NOT CMAKE_HIP_ARCHITECTURES)
  set(scull_choose_architectures ON)
  set(CMAKE_HIP_ARCHITECTURES gfx90a)  # for now, or CMake would look for a card
endif()
enable_language(HIP)

if(scull_choose_architectures)
  separate_arguments(scull_probe_flags NATIVE_COMMAND "${CMAKE_HIP_FLAGS}")
  set(scull_architectures)
  foreach(architecture gfx90a gfx942 gfx1030 gfx1100)
    execute_process(
      COMMAND ${CMAKE_HIP_COMPILER} ${scull_probe_flags} --offload-arch=${architecture}
              --cuda-device-only -nogpuinc -fsyntax-only -x hip /dev/null
      RESULT_VARIABLE scull_refused OUTPUT_QUIET ERROR_QUIET)
    if(NOT scull_refused)
      list(APPEND scull_architectures ${architecture})
    endif()
  endforeach()
  unset(CMAKE_HIP_ARCHITECTURES)
  set(CMAKE_HIP_ARCHITECTURES ${scull_architectures} CACHE STRING "HIP architectures" FORCE)
endif()
message(STATUS "HIP architectures: ${CMAKE_HIP_ARCHITECTURES}")

set(CMAKE_HIP_STANDARD 20)
set(CMAKE_HIP_STANDARD_REQUIRED ON)
set(CMAKE_HIP_EXTENSIONS OFF)
set(CMAKE_HIP_VISIBILITY_PRESET hidden)
if(NOT CMAKE_HIP_COMPILER_LAUNCHER)
  set(CMAKE_HIP_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
# Each object holds finished device code, so the host compiler links, as it does for our users.
set(CMAKE_HIP_LINKER_PREFERENCE_PROPAGATES OFF)

# `#pragma unroll` is a hint: a loop that cannot take it is no fault.
set(scull_hip_flags -ffunction-sections -fdata-sections -Wall -Wextra
                    -Wno-missing-field-initializers -Wno-pass-failed)
if(CMAKE_HIP_COMPILER_VERSION VERSION_LESS 16)
  list(APPEND scull_hip_flags -isystem${CMAKE_CURRENT_LIST_DIR}/hip_clang15)
endif()
if(SCULL_WERROR)
  list(APPEND scull_hip_flags -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:${scull_hip_flags}>")

set(SCULL_GPU_HOST_FLAGS -D__HIP_PLATFORM_AMD__)
if(NOT scull_rocm STREQUAL "/usr")
  list(APPEND SCULL_GPU_HOST_FLAGS -isystem${scull_rocm}/include)
endif()
find_library(SCULL_GPU_RUNTIME amdhip64 HINTS ${scull_rocm}/lib REQUIRED)
