cc_library(gpu_runtime
           SRCS checked_allocator.cc fiber.cc memory.cc options.cc runtime.cc scheduler.cc stream.cc
           DEPS allocator PRIVATE_DEPS Boost::context Threads::Threads)

# These play the hardware. ThreadSanitizer would take their bookkeeping for races between GPU
# threads, even in a memset that the compiler made out of a loop.
set_source_files_properties(fiber.cc scheduler.cc PROPERTIES COMPILE_OPTIONS
                            "-O2;-fno-sanitize=all;-fno-builtin")
# The fault handler's variables must stay in registers for the same reason: all GPU threads share
# one signal stack.
set_source_files_properties(memory.cc PROPERTIES COMPILE_OPTIONS -O2)
