include_guard()

# Fails on a word that a helper does not know, which would otherwise be dropped in silence.
macro(scull_parse_arguments helper single_values lists)
  cmake_parse_arguments(arg "" "${single_values}" "${lists}" ${ARGN})
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${helper}: unexpected arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
endmacro()

# cc_library(NAME [SRCS file...] [DEPS target...] [PRIVATE_DEPS target...])
#
# A static library, also known as scull::NAME. Without SRCS it is an interface target.
function(cc_library name)
  scull_parse_arguments("cc_library(${name})" "" "SRCS;DEPS;PRIVATE_DEPS" ${ARGN})
  if(arg_SRCS)
    add_library(${name} STATIC ${arg_SRCS})
    target_link_libraries(${name} PUBLIC ${arg_DEPS} PRIVATE ${arg_PRIVATE_DEPS})
    set(scope PUBLIC)
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_DEPS})
    set(scope INTERFACE)
  endif()
  target_compile_features(${name} ${scope} cxx_std_20)
  target_include_directories(${name} ${scope} $<BUILD_INTERFACE:${SCULL_ROOT}>
                                              $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
  add_library(scull::${name} ALIAS ${name})
endfunction()

# cc_binary(NAME SRCS file... [DEPS target...])
#
# A program in the build's bin folder.
function(cc_binary name)
  scull_parse_arguments("cc_binary(${name})" "" "SRCS;DEPS" ${ARGN})
  add_executable(${name} ${arg_SRCS})
  target_link_libraries(${name} PRIVATE ${arg_DEPS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()
