include_guard()

# Registers a command with CTest. The limit is in seconds; sanitizers get five times as long.
function(scull_add_test name timeout)
  if(NOT timeout)
    set(timeout 120)
  endif()
  if(SCULL_SANITIZE)
    math(EXPR timeout "${timeout} * 5")
  endif()
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} SKIP_RETURN_CODE 77)
endfunction()

# cc_test(NAME SRCS file... [DEPS target...] [TIMEOUT seconds])
#
# A GoogleTest program that runs on the CPU. It links DEPS and the harness and nothing else, which
# proves that the libraries under test declare all that they need.
function(cc_test name)
  scull_parse_arguments("cc_test(${name})" "TIMEOUT" "SRCS;DEPS" ${ARGN})
  if(NOT WITH_TESTING)
    return()
  endif()
  add_executable(${name} ${arg_SRCS})
  target_link_libraries(${name} PRIVATE ${arg_DEPS} cpu_test_harness)
  scull_add_test(${name} "${arg_TIMEOUT}" ${name})
endfunction()
