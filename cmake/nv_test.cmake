include_guard()

# nv_test(NAME SRCS file... [DEPS target...] [TIMEOUT seconds])
#
# A GoogleTest program that runs on the GPU or the emulator, compiled with SCULL_TEST_GPU defined.
# With no device it reports "skipped". Its objects are also part of bin/scull_gpu_tests, so the
# names of its tests must be unique among all nv_tests, and its helpers in an unnamed namespace.
function(nv_test name)
  scull_parse_arguments("nv_test(${name})" "TIMEOUT" "SRCS;DEPS" ${ARGN})
  if(NOT WITH_TESTING OR NOT SCULL_WITH_GPU)
    return()
  endif()
  scull_gpu_sources(${arg_SRCS})
  add_library(${name}_objects OBJECT ${arg_SRCS})
  target_compile_definitions(${name}_objects PRIVATE SCULL_TEST_GPU)
  target_link_libraries(${name}_objects PUBLIC ${arg_DEPS} gpu_test_harness)

  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}_objects)
  scull_add_test(${name} "${arg_TIMEOUT}" ${name})
  set_tests_properties(${name} PROPERTIES LABELS gpu)

  if(NOT TARGET scull_gpu_tests)
    cc_binary(scull_gpu_tests)
  endif()
  target_link_libraries(scull_gpu_tests PRIVATE ${name}_objects)
  set_target_properties(${name} scull_gpu_tests PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
