target_sources(_core PRIVATE trainer.cc)
target_link_libraries(_core PRIVATE training)
