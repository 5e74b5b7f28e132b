set(SCULL_GPU_CUDA ${WITH_GPU})
set(SCULL_GPU_HIP ${WITH_ROCM_PLATFORM})
set(SCULL_GPU_EMULATED ${WITH_GPU_EMULATION})
if(WITH_GPU_EMULATION)
  string(REGEX MATCH address SCULL_GPU_ASAN "${SCULL_SANITIZE}")
  string(REGEX MATCH thread SCULL_GPU_TSAN "${SCULL_SANITIZE}")
endif()
configure_file(back_end.h.in back_end.h)

# Every build can say which GPUs it sees.
target_sources(device_context PRIVATE gpu_info.cc)
if(NOT SCULL_WITH_GPU)
  return()
endif()

if(WITH_GPU_EMULATION)
  add_subdirectory(emulator)
else()
  gpu_library(gpu_runtime SRCS runtime.cu.cc DEPS allocator PRIVATE_DEPS ${SCULL_GPU_RUNTIME})
endif()
target_sources(device_context PRIVATE fault_log.cc gpu_context.cc launch_limits.cc recording.cc
               staging.cc)
target_link_libraries(device_context PRIVATE gpu_runtime)

gpu_library(device_primitives SRCS device_primitives.cu DEPS device_context)
