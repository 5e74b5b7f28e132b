add_library(serial_openblas MODULE serial_openblas.cc)
set_target_properties(serial_openblas PROPERTIES CXX_VISIBILITY_PRESET default)

cc_test(dynload_test SRCS dynload_test.cc DEPS dynload)
add_dependencies(dynload_test serial_openblas)
target_compile_definitions(dynload_test PRIVATE SERIAL_OPENBLAS="$<TARGET_FILE:serial_openblas>")
