add_subdirectory(harness)
add_subdirectory(platform/gpu)
add_subdirectory(cmake)

# Optimising the other tests would take longer than they run.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Og>)
foreach(folder platform platform/dynload framework/io framework operators/math inference tools)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
