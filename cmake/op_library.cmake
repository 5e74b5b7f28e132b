include_guard()

# op_library(NAME [OPS type...] [DEPS target...])
#
# The operators of NAME.cc, which defines `void RegisterName(Registry&)`: RegisterGruOp for gru_op.
# OPS lists the operator types that it registers; the default is NAME without "_op". If SCULL_OPS
# is set and has none of them, the runtime leaves the library out.
function(op_library name)
  scull_parse_arguments("op_library(${name})" "" "OPS;DEPS" ${ARGN})
  if(NOT arg_OPS)
    string(REGEX REPLACE "_op$" "" arg_OPS ${name})
  endif()
  cc_library(${name} SRCS ${name}.cc DEPS registry ${arg_DEPS})

  set_property(GLOBAL APPEND PROPERTY SCULL_KNOWN_OPS ${arg_OPS})
  foreach(type IN LISTS arg_OPS)
    if(NOT SCULL_OPS OR type IN_LIST SCULL_OPS)
      set_property(GLOBAL APPEND PROPERTY SCULL_OP_LIBRARIES ${name})
      break()
    endif()
  endforeach()
endfunction()

# op_registration(NAME)
#
# A library that defines BuiltinOperators() from the op_library calls so far. It calls each of them
# by name, so static linking needs no whole-archive flag.
function(op_registration name)
  get_property(known GLOBAL PROPERTY SCULL_KNOWN_OPS)
  set(unknown ${SCULL_OPS})
  list(REMOVE_ITEM unknown ${known} feed fetch)  # those two are part of the model reader
  if(unknown)
    message(FATAL_ERROR "SCULL_OPS names operators that do not exist: ${unknown}")
  endif()

  get_property(libraries GLOBAL PROPERTY SCULL_OP_LIBRARIES)
  set(declarations "")
  set(calls "")
  foreach(library IN LISTS libraries)
    set(function Register)
    string(REPLACE "_" ";" words ${library})
    foreach(word IN LISTS words)
      string(SUBSTRING ${word} 0 1 initial)
      string(SUBSTRING ${word} 1 -1 rest)
      string(TOUPPER ${initial} initial)
      string(APPEND function ${initial}${rest})
    endforeach()
    string(APPEND declarations "void ${function}(Registry& registry);\n")
    string(APPEND calls "    ${function}(registry);\n")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/builtin_operators.cc.in ${name}.cc @ONLY)
  cc_library(${name} SRCS ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc DEPS registry ${libraries})
endfunction()
