cc_test(precision_test SRCS precision_test.cc DEPS ${passes_deps})
nv_test(half_precision_gpu_test SRCS half_precision_test.cc DEPS ${passes_deps})
nv_test(replay_gpu_test SRCS replay_test.cc DEPS ${passes_deps})
