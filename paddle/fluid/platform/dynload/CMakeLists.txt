cc_library(dynload SRCS shared_library.cc openblas.cc DEPS enforce ${CMAKE_DL_LIBS})
