set(sources bench.cc data.cc)
set(deps device_context_manager machine_peak benchmark::benchmark)

cc_library(cpu_bench_harness SRCS ${sources} DEPS ${deps})
cc_library(cpu_bench_main SRCS main.cc DEPS cpu_bench_harness gflags)

if(SCULL_WITH_GPU)
  cc_library(gpu_bench_harness SRCS ${sources} DEPS ${deps})
  target_compile_definitions(gpu_bench_harness PUBLIC SCULL_BENCH_GPU)
endif()
