functor_test(lstm_unit)
functor_test(rnn)
