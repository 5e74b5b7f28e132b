cc_library(model_writer SRCS model_writer.cc files.cc DEPS tensor)

cc_test(model_reader_test SRCS model_files_test.cc program_graph_test.cc tensor_record_test.cc
        DEPS model_reader model_writer GTest::gmock)
