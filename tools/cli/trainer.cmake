target_sources(command_line PRIVATE train.cc train_flags.cc train_progress.cc writable.cc)
target_link_libraries(command_line PRIVATE training)
