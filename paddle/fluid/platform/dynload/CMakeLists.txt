cc_library(dynload SRCS shared_library.cc openblas.cc libraries.cc
           DEPS device_context enforce ${CMAKE_DL_LIBS})

# Each of these defines GpuBlas::Load.
if(WITH_ROCM_PLATFORM)
  scull_gpu_sources(rocblas.cu.cc)
  target_sources(dynload PRIVATE rocblas.cu.cc)
elseif(WITH_GPU)
  scull_gpu_sources(cublas_library.cu.cc)
  target_sources(dynload PRIVATE cublas.cc cublas_library.cu.cc)
elseif(WITH_GPU_EMULATION)
  target_sources(dynload PRIVATE cublas.cc cublas_stand_in.cc)
  # Whole models spend their time in its inner loop.
  set_source_files_properties(cublas_stand_in.cc PROPERTIES COMPILE_OPTIONS -O3)
endif()
