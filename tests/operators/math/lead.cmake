cc_test(int8_weights_test SRCS int8_weights_test.cc DEPS fc gru_compute rnn)
nv_test(int8_weights_gpu_test SRCS int8_weights_test.cc DEPS fc gru_compute rnn)
