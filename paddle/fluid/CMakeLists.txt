add_subdirectory(platform)
add_subdirectory(framework)
add_subdirectory(operators)
