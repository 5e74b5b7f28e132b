# Tries math_library on a scratch project, for each back end. It needs no GPU compiler.
cmake_minimum_required(VERSION 3.25)

set(source ${WORK}/source)
set(build ${WORK}/build)
file(REMOVE_RECURSE ${WORK})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/scratch_project/ DESTINATION ${source})
foreach(file full.cc full.cu full.cu.cc full.hip.cu portable.cc portable.cu cuda_only.cu
             amd_only.hip.cu)
  file(TOUCH ${source}/${file})
endforeach()

# Leaves `failed` and `output` for the caller. The other arguments are the options to turn on.
function(configure names)
  list(TRANSFORM ARGN REPLACE ".+" "-D\\0=ON")
  execute_process(
    COMMAND ${CMAKE_COMMAND} -S ${source} -B ${build} -G ${GENERATOR} -UWITH_* ${ARGN}
            -DCMAKE_CXX_COMPILER=${COMPILER} -DSCULL_ROOT=${SCULL_ROOT} "-DNAMES=${names}"
    RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  return(PROPAGATE failed output)
endfunction()

function(use_back_end)
  configure("full;portable;cuda_only;amd_only" ${ARGN})
  if(failed)
    message(FATAL_ERROR "cannot configure with '${ARGN}':\n${output}")
  endif()
  set(back_end "${ARGN}" PARENT_SCOPE)
endfunction()

function(expect name want)
  file(READ ${build}/${name}.txt got)
  if(NOT got STREQUAL want)
    message(SEND_ERROR "${name} with '${back_end}': expected '${want}', but got '${got}'")
  endif()
endfunction()

function(expect_error words)
  if(NOT failed OR NOT output MATCHES "${words}")
    message(SEND_ERROR "expected an error that says '${words}', but got:\n${output}")
  endif()
endfunction()

function(build)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} --target ${ARGN} OUTPUT_QUIET
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

use_back_end()
expect(full "STATIC_LIBRARY full.cc:CXX")
expect(full_deps "helper;device_context;tensor;enforce")
expect(cuda_only "INTERFACE_LIBRARY")
expect(cuda_only_deps "helper;device_context;tensor;enforce")
expect(amd_only "INTERFACE_LIBRARY")

use_back_end(WITH_GPU)
expect(full "STATIC_LIBRARY full.cc:CXX full.cu.cc:CXX full.cu:CUDA")
expect(full_deps "helper;device_context;tensor;enforce")
expect(cuda_only "STATIC_LIBRARY cuda_only.cu:CUDA")
expect(amd_only "INTERFACE_LIBRARY")

use_back_end(WITH_GPU_EMULATION)
expect(full "STATIC_LIBRARY full.cc:CXX full.cu.cc:CXX full.cu:CXX")
expect(amd_only "INTERFACE_LIBRARY")

use_back_end(WITH_ROCM_PLATFORM)
expect(full "STATIC_LIBRARY full.cc:CXX full.cu.cc:CXX full.hip.cu:HIP")
expect(portable "STATIC_LIBRARY portable.cc:CXX portable.cu:HIP")
expect(amd_only "STATIC_LIBRARY amd_only.hip.cu:HIP")

# A file added later is found by the next build.
build(portable)
file(TOUCH ${source}/portable.hip.cu)
build(portable)
expect(portable "STATIC_LIBRARY portable.cc:CXX portable.hip.cu:HIP")

configure(missing)
expect_error("math_library\\(missing\\): none of missing.cc")

configure(full WITH_GPU WITH_GPU_EMULATION)
expect_error("one GPU back end")
