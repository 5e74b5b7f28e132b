cc_library(foreign_files SRCS foreign_files.cc DEPS enforce)
target_link_libraries(model_reader PRIVATE foreign_files)
