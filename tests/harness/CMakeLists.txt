cc_library(test_arrays SRCS array.cc encoding.cc DEPS tensor)

# An object library, because it needs the variants of whichever harness it goes into.
add_library(test_harness OBJECT device.cc)
target_link_libraries(test_harness PUBLIC test_arrays GTest::gtest)
cc_library(cpu_test_harness SRCS cpu_variants.cc $<TARGET_OBJECTS:test_harness>
           DEPS test_harness GTest::gtest_main)
gpu_library(gpu_test_harness SRCS gpu_main.cc gpu_variants.cc $<TARGET_OBJECTS:test_harness>
            DEPS test_harness device_context)
