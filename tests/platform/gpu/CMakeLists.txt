cc_test(gpu_info_test SRCS gpu_info_test.cc DEPS device_context_manager)

nv_test(gpu_context_test SRCS context_test.cu DEPS device_context_manager)
nv_test(gpu_device_test SRCS device_test.cu DEPS device_context)
nv_test(gpu_primitives_test SRCS primitives_test.cu DEPS device_primitives)
nv_test(gpu_recording_test SRCS recording_test.cu DEPS device_context)

if(WITH_GPU_EMULATION)
  nv_test(gpu_emulator_test SRCS emulator_test.cu DEPS device_context)
  # Once more as on a CPU with no memory protection keys.
  foreach(test gpu_context_test gpu_emulator_test)
    scull_add_test(${test}_mprotect "" ${test})
    set_tests_properties(${test}_mprotect PROPERTIES ENVIRONMENT SCULL_EMU_PKEYS=0 LABELS gpu)
  endforeach()
endif()
