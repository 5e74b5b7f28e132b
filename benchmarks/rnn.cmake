functor_benchmark(lstm_unit)
functor_benchmark(rnn)
