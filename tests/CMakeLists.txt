add_subdirectory(harness)
add_subdirectory(platform/gpu)
add_subdirectory(cmake)

# Optimising the other tests would take longer than they run.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Og>)
add_subdirectory(platform)
add_subdirectory(platform/dynload)
add_subdirectory(framework/io)
add_subdirectory(framework)
add_subdirectory(operators)
add_subdirectory(inference)
add_subdirectory(tools)
