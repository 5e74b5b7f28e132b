target_sources(command_line PRIVATE quantize.cc)
