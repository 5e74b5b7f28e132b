if(SCULL_WITH_GPU)
  math_library(int8_product)
  target_link_libraries(gemm PUBLIC int8_product)
endif()
