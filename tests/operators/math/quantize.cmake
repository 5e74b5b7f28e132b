functor_test(quantize)
set(table_readers bert_encoder_functor embedding sequence_pooling)
cc_test(int8_tables_test SRCS int8_tables_test.cc DEPS ${table_readers})
nv_test(int8_tables_gpu_test SRCS int8_tables_test.cc DEPS ${table_readers})
