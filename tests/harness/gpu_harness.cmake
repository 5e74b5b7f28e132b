gpu_library(gpu_test_harness SRCS gpu_main.cc gpu_variants.cc $<TARGET_OBJECTS:test_harness>
            DEPS test_harness device_context)
