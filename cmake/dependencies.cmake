# Everything comes from the system; tools/setup installs it. Nothing is downloaded or vendored.
include_guard()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

if(WITH_GPU)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
elseif(WITH_ROCM_PLATFORM)
  include(${CMAKE_CURRENT_LIST_DIR}/hip.cmake)
elseif(WITH_GPU_EMULATION)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost 1.71 CONFIG REQUIRED COMPONENTS context)
endif()

# The rest is for the command, the tests and the benchmarks.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

find_package(gflags REQUIRED)
find_package(PkgConfig REQUIRED)
# libzip's own CMake package fails unless its command-line tools are installed too.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

if(WITH_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG REQUIRED)
  find_library(SCULL_OPENBLAS NAMES openblasp openblas)
endif()
if(WITH_TESTING)
  find_package(GTest REQUIRED)
endif()
if(WITH_BENCHMARKS)
  find_package(benchmark REQUIRED)
endif()
