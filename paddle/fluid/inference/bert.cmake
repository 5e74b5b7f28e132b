target_sources(optimize PRIVATE passes/attention_pattern.cc passes/fuse_lookup_layer_norm.cc)
