scull_add_test(math_library_test "" ${CMAKE_COMMAND} -DSCULL_ROOT=${SCULL_ROOT}
               -DWORK=${CMAKE_CURRENT_BINARY_DIR}/scratch -DGENERATOR=${CMAKE_GENERATOR}
               -DCOMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/math_library_test.cmake)
