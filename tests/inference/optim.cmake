cc_test(training_modes_test SRCS training_modes_test.cc DEPS ${passes_deps})
nv_test(training_modes_gpu_test SRCS training_modes_test.cc DEPS ${passes_deps})
