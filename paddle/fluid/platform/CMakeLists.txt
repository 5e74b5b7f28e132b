configure_file(build_config.h.in build_config.h)

cc_library(enforce SRCS enforce.cc DEPS fmt::fmt)
cc_library(place SRCS place.cc DEPS enforce)
cc_library(allocator SRCS allocator.cc arena_allocator.cc caching_allocator.cc reserved_pages.cc
           DEPS place)
cc_library(cpu_info SRCS cpu_info.cc DEPS enforce)
cc_library(thread_pool SRCS thread_pool.cc DEPS enforce Threads::Threads)
cc_library(profiler SRCS profiler.cc)
cc_library(device_context SRCS device_context.cc cpu_context.cc
           DEPS allocator cpu_info thread_pool)
add_subdirectory(gpu)
cc_library(device_context_manager SRCS device_context_manager.cc DEPS device_context)
