nv_test(gpu_device_test SRCS device_test.cu DEPS device_context)
