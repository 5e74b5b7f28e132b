op_library(gru_op OPS gru gru_unit fusion_gru bidirectional_gru DEPS fc gru_compute)
op_library(lstm_op OPS lstm lstmp fusion_lstm lstm_unit DEPS fc lstm_compute lstm_unit)
op_library(rnn_op DEPS rnn)
