cc_library(tagger SRCS tagger.cc DEPS inference model_writer test_arrays GTest::gtest)

set(model_tests model_test.cc control_flow_test.cc gradients_test.cc)
cc_test(model_test SRCS ${model_tests} DEPS tagger)
nv_test(model_gpu_test SRCS ${model_tests} DEPS tagger)
set(glue_deps inference model_writer GTest::gmock)
cc_test(glue_operators_test SRCS glue_operators_test.cc DEPS ${glue_deps})
nv_test(glue_operators_gpu_test SRCS glue_operators_test.cc DEPS ${glue_deps})
cc_test(passes_test SRCS passes_test.cc DEPS tagger builtin_operators model_reader optimize)
# Sanitizers bring their own malloc, which this test would have to replace.
if(NOT SCULL_SANITIZE)
  cc_test(warm_run_test SRCS warm_run_test.cc DEPS tagger)
endif()
