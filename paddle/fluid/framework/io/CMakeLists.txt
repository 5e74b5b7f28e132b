add_custom_command(
  OUTPUT framework.pb.cc framework.pb.h
  COMMAND protobuf::protoc --proto_path=${SCULL_ROOT} --cpp_out=${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/framework.proto
  DEPENDS framework.proto)

cc_library(foreign_files SRCS foreign_files.cc DEPS enforce)
cc_library(model_reader
           SRCS model_reader.cc model_files.cc input_file.cc program_graph.cc program_blocks.cc
                program_attributes.cc program_types.cc tensor_record.cc framework.pb.cc
                pir_program.cc pir_operators.cc pir_scope.cc pir_node.cc pir_graph.cc
           DEPS graph
           PRIVATE_DEPS foreign_files protobuf::libprotobuf-lite
                        $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)  # headers only
cc_library(atomic_save SRCS atomic_save.cc output_file.cc DEPS enforce)
cc_library(model_writer
           SRCS model_writer.cc tensor_writer.cc program_writer.cc attribute_writer.cc
                to_variables.cc paddle_spelling.cc
           DEPS atomic_save model_reader
           PRIVATE_DEPS protobuf::libprotobuf-lite)
