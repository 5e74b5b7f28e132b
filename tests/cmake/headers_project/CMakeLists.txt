# Compiles each installed header alone.
cmake_minimum_required(VERSION 3.25)
project(headers LANGUAGES CXX)
find_package(scull REQUIRED)

get_target_property(folder scull::tensor INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB_RECURSE headers RELATIVE ${folder} ${folder}/*.h)
add_library(headers OBJECT)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cc CONTENT "#include \"${header}\"\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cc)
endforeach()
target_link_libraries(headers PRIVATE scull::tensor)

# Warnings in system headers, as these would otherwise be, are not shown.
set_target_properties(headers PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
target_compile_options(headers PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Werror)
