execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind:\n"
                      "  ${Python_EXECUTABLE} -m pip install 'nanobind>=3.1,<4'\n")
endif()

cc_library(python_kernel
           SRCS dense_functors.cc functor_table.cc kernel.cc sequence_functors.cc
                sparse_functors.cc training_functors.cc
           DEPS builtin_operators
           PRIVATE_DEPS beam_search_decode bert_encoder_functor blas context_project cpu_vec
                        fc_softmax math_function matrix_bit_code optimizer quantize rnn sample_prob
                        selected_rows_functor sequence2batch sequence_scale strided_copy tree2col
                        vol2col)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN scull
                    arrays.cc errors.cc graph.cc lac.cc lac_tokenizer.cc lac_words.cc lod.cc
                    model.cc module.cc ops.cc quantize.cc trainer.cc)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE command_line graph_builder inference python_kernel training)
# Another framework in the process may use the same names, so only the entry point is exported.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
# A RUNPATH would hide the interpreter's own RPATH. Under conda that would load the system's older
# libstdc++, and a later `import torch` would fail.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)

# OpenBLAS is opened on first use, which auditwheel cannot see. This library does nothing but depend
# on it: auditwheel follows that, and OpenBlas::Load opens it to reach the wheel's copy.
file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(scull_openblas MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
target_link_libraries(scull_openblas PRIVATE -Wl,--no-as-needed ${SCULL_OPENBLAS} -Wl,--as-needed)
add_dependencies(_core scull_openblas)

# With PYTHONPATH=build/PRESET/python, the package is imported where it was built.
set(package ${PROJECT_BINARY_DIR}/python/scull)
set_target_properties(_core scull_openblas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(_core PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS ${SCULL_ROOT}/python/scull/*)
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS _core scull_openblas DESTINATION scull COMPONENT python EXCLUDE_FROM_ALL)
