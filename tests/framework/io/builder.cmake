cc_test(atomic_save_test SRCS atomic_save_test.cc DEPS atomic_save tagger)
cc_test(model_saver_test SRCS model_saver_test.cc DEPS model_saver pir_writer tagger)
