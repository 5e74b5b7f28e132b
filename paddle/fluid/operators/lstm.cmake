op_library(lstm_op OPS lstm lstmp fusion_lstm DEPS fc lstm_compute)
