cc_library(atomic_save SRCS atomic_save.cc output_file.cc DEPS enforce)
cc_library(model_saver
           SRCS model_writer.cc tensor_writer.cc program_writer.cc attribute_writer.cc
                to_variables.cc paddle_spelling.cc
           DEPS atomic_save model_reader
           PRIVATE_DEPS protobuf::libprotobuf-lite)
