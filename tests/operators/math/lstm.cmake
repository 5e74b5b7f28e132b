functor_test(lstm_compute)
