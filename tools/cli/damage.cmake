target_link_libraries(npz PRIVATE foreign_files)
target_sources(command_line PRIVATE inputs.cc)
target_link_libraries(command_line PRIVATE cast)
