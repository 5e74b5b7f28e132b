set(model_deps inference model_writer)
cc_test(model_test SRCS model_test.cc tagger.cc DEPS ${model_deps})
nv_test(model_gpu_test SRCS model_test.cc tagger.cc DEPS ${model_deps})
cc_test(passes_test SRCS passes_test.cc tagger.cc
        DEPS ${model_deps} builtin_operators model_reader optimize)
# Sanitizers bring their own malloc, which this test would have to replace.
if(NOT SCULL_SANITIZE)
  cc_test(warm_run_test SRCS warm_run_test.cc tagger.cc DEPS ${model_deps})
endif()
