op_library(tensor_array_op OPS write_to_array read_from_array beam_search_decode
           DEPS beam_search_decode)
op_library(while_op)
