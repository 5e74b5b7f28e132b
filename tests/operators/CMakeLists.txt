add_subdirectory(math)

# The page describes a full build.
if(NOT SCULL_OPS)
  cc_test(operator_list_test SRCS operator_list_test.cc
          DEPS builtin_operators model_reader GTest::gmock)
  target_compile_definitions(operator_list_test
                             PRIVATE SCULL_OPERATORS_PAGE="${SCULL_ROOT}/docs/operators.md")
endif()
