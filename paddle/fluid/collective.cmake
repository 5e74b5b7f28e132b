add_subdirectory(platform/collective)
cc_library(gradient_exchange SRCS training/gradient_exchange.cc
           DEPS collective tensor PRIVATE_DEPS elementwise math_function selected_rows_functor)
