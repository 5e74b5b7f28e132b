add_subdirectory(platform/collective)
