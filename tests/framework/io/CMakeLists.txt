cc_library(program_encoder SRCS program_encoder.cc files.cc DEPS tensor)

cc_test(model_reader_test SRCS model_files_test.cc program_graph_test.cc tensor_record_test.cc
        DEPS model_reader program_encoder GTest::gmock)

cc_library(pir_writer SRCS pir_writer.cc DEPS program_encoder)
cc_test(pir_reader_test SRCS pir_graph_test.cc DEPS model_reader pir_writer GTest::gmock)
set(pir_model_deps builtin_operators model_reader pir_writer tagger GTest::gmock)
cc_test(pir_model_test SRCS pir_model_test.cc DEPS ${pir_model_deps})
nv_test(pir_model_gpu_test SRCS pir_model_test.cc DEPS ${pir_model_deps})
cc_test(atomic_save_test SRCS atomic_save_test.cc DEPS atomic_save tagger)
cc_test(model_writer_test SRCS model_writer_test.cc DEPS model_writer pir_writer tagger)
