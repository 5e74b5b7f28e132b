# NAME_test.cc on the CPU and, in a GPU build, on the GPU.
function(functor_test name)
  cc_test(${name}_test SRCS ${name}_test.cc DEPS ${name} ${ARGN})
  if(COMMAND nv_test)
    nv_test(${name}_gpu_test SRCS ${name}_test.cc DEPS ${name} ${ARGN})
  endif()
endfunction()

functor_test(activation_functions)
functor_test(fc)
functor_test(gru_compute)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
