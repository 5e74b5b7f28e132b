target_sources(tensor PRIVATE limits.cc)
