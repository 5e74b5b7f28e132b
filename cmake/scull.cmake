# The target helpers, and the settings that they apply.
include_guard()

get_filename_component(SCULL_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

include(${CMAKE_CURRENT_LIST_DIR}/compiler.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cc_library.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cc_test.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gpu_library.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/nv_test.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/math_library.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/op_library.cmake)
