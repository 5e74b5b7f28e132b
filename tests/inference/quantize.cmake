set(quantized_tests quantized_format_test.cc quantized_operators_test.cc)
set(quantized_deps ${passes_deps} pir_writer)
cc_test(quantized_model_test SRCS ${quantized_tests} quantize_model_test.cc DEPS ${quantized_deps})
nv_test(quantized_model_gpu_test SRCS ${quantized_tests} DEPS ${quantized_deps})
