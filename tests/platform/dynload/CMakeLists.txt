add_library(fake_openblas MODULE fake_openblas.cc)
set_target_properties(fake_openblas PROPERTIES CXX_VISIBILITY_PRESET default)

cc_test(dynload_test SRCS dynload_test.cc DEPS dynload)
add_dependencies(dynload_test fake_openblas)
target_compile_definitions(dynload_test PRIVATE FAKE_OPENBLAS="$<TARGET_FILE:fake_openblas>")
