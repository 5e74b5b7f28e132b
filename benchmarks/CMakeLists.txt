add_subdirectory(harness)

if(SCULL_WITH_GPU)
  cc_binary(scull_gpu_bench SRCS harness/main.cc DEPS gpu_bench_harness gflags)
endif()

# functor_benchmark(NAME [CPU_ONLY] [target...])
#
# NAME_bench.cc, linked with the library NAME and the other targets. It becomes the program
# NAME_bench for the CPU and, in a GPU build, a part of scull_gpu_bench.
function(functor_benchmark name)
  cmake_parse_arguments(arg CPU_ONLY "" DEPS ${ARGN})
  set(deps ${name} ${arg_UNPARSED_ARGUMENTS} ${arg_DEPS})
  cc_binary(${name}_bench SRCS ${name}_bench.cc DEPS ${deps} cpu_bench_main)
  if(SCULL_WITH_GPU AND NOT arg_CPU_ONLY)
    add_library(${name}_gpu_bench OBJECT ${name}_bench.cc)
    target_link_libraries(${name}_gpu_bench PUBLIC ${deps} gpu_bench_harness)
    target_link_libraries(scull_gpu_bench PRIVATE ${name}_gpu_bench)
  endif()
endfunction()

functor_benchmark(activation_functions)
functor_benchmark(fc)
functor_benchmark(gru_compute)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
