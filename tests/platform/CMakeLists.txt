cc_test(allocator_test SRCS allocator_test.cc DEPS allocator)
cc_test(thread_pool_test SRCS thread_pool_test.cc DEPS thread_pool)
cc_test(platform_test SRCS context_test.cc cpu_info_test.cc DEPS device_context_manager profiler)
