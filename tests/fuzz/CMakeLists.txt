option(SCULL_LIBFUZZER "Link the fuzz targets with libFuzzer; the preset `fuzz` sets it" OFF)

cc_library(fuzz_files SRCS fuzz_files.cc DEPS program_encoder)
cc_library(seed_models SRCS seed_models.cc DEPS program_encoder)
if(SCULL_LIBFUZZER)
  add_library(fuzz_main OBJECT libfuzzer_entry.cc)
  target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
else()
  add_library(fuzz_main OBJECT driver.cc)
endif()
target_link_libraries(fuzz_main PUBLIC fuzz_files)

# fuzz_target(NAME RUNS count [SRCS file...] [DEPS target...])
#
# A program from NAME.cc. Without libFuzzer it is also a test, which tries that many inputs.
function(fuzz_target name)
  scull_parse_arguments("fuzz_target(${name})" "RUNS" "SRCS;DEPS" ${ARGN})
  add_executable(${name} ${name}.cc ${arg_SRCS})
  target_link_libraries(${name} PRIVATE fuzz_main ${arg_DEPS})
  if(NOT SCULL_LIBFUZZER)
    scull_add_test(${name} "" ${name} ${arg_RUNS})
  endif()
endfunction()

fuzz_target(program_fuzz RUNS 3000 DEPS model_reader seed_models)
fuzz_target(pir_fuzz RUNS 3000 DEPS model_reader pir_writer)
fuzz_target(tensor_fuzz RUNS 3000 DEPS model_reader)
fuzz_target(npz_fuzz RUNS 3000 DEPS npz PkgConfig::libzip)
fuzz_target(checkpoint_fuzz RUNS 3000 DEPS training)
fuzz_target(graph_fuzz RUNS 3000 SRCS graph_mutations.cc odd_values.cc
            DEPS inference builtin_operators model_reader npz optimize seed_models)
