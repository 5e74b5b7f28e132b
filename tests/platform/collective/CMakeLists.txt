# Each of these runs alone, and below as the ranks of a job.
set(sources group_test.cc gradient_exchange_test.cc)
cc_test(collective_test SRCS ${sources} DEPS gradient_exchange GTest::gmock)
nv_test(collective_gpu_test SRCS ${sources} DEPS gradient_exchange GTest::gmock)
# Sanitizers bring their own operator new, which this test would have to replace.
if(NOT SCULL_SANITIZE)
  target_sources(collective_test PRIVATE warm_exchange_test.cc)
endif()

# ThreadSanitizer cannot see how Open MPI's own threads synchronise.
if(NOT SCULL_MPI_INCLUDE_DIR OR SCULL_SANITIZE MATCHES thread)
  return()
endif()

# job_test(NAME LABEL COMMAND...)
function(job_test name label)
  scull_add_test(${name} "" env SCULL_PLUGIN_PATH=${PROJECT_BINARY_DIR}/bin ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${label}" PROCESSORS 2)
endfunction()

set(mpirun ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh)
foreach(ranks 2 4)
  job_test(collective_${ranks}_ranks_test "" ${mpirun} ${ranks} $<TARGET_FILE:collective_test>)
endforeach()
# Small pieces take the paths of counts past 2^31.
job_test(collective_pieces_test ""
         SCULL_MPI_PIECE_BYTES=1000 ${mpirun} 3 $<TARGET_FILE:collective_test>)
if(SCULL_WITH_GPU)
  job_test(collective_2_ranks_gpu_test gpu ${mpirun} 2 $<TARGET_FILE:collective_gpu_test>)
endif()

add_library(other_mpi MODULE other_mpi.cc)
set_target_properties(other_mpi PROPERTIES CXX_VISIBILITY_PRESET default)
add_executable(troubled_job troubled_job.cc)
target_link_libraries(troubled_job PRIVATE collective device_context_manager ${CMAKE_DL_LIBS})
add_dependencies(troubled_job other_mpi)
set(troubled_job_test ${CMAKE_CURRENT_SOURCE_DIR}/troubled_job_test.sh
                      $<TARGET_FILE:troubled_job> $<TARGET_FILE:other_mpi>)
if(NOT WITH_GPU_EMULATION)
  job_test(troubled_job_test "" ${troubled_job_test})
  return()
endif()

add_library(nccl_stand_in OBJECT nccl_stand_in.cc)
set_target_properties(nccl_stand_in PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(nccl_stand_in PUBLIC collective)
add_executable(nccl_stand_in_test)
target_link_libraries(nccl_stand_in_test PRIVATE collective_gpu_test_objects nccl_stand_in)
target_link_libraries(troubled_job PRIVATE nccl_stand_in)
set_target_properties(nccl_stand_in_test troubled_job PROPERTIES ENABLE_EXPORTS ON)
job_test(nccl_stand_in_test gpu ${mpirun} 4 $<TARGET_FILE:nccl_stand_in_test>)
job_test(troubled_job_test gpu ${troubled_job_test} stand-in)
