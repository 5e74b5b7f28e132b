add_subdirectory(training)
