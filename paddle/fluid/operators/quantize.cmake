cc_library(quantized_parameter SRCS quantized_parameter.cc DEPS quantize registry)
op_library(dequantize_op OPS scull_dequantize DEPS quantized_parameter)
