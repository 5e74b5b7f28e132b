add_subdirectory(math)

op_library(gru_op OPS gru gru_unit fusion_gru bidirectional_gru DEPS fc gru_compute)
op_library(mul_op OPS mul fc DEPS fc)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

op_registration(builtin_operators)
