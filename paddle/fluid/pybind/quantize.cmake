target_sources(_core PRIVATE quantize.cc)
