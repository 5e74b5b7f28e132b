op_library(hierarchical_sigmoid_op DEPS hierarchical_sigmoid)
op_library(nce_op DEPS nce)
op_library(sample_logits_op DEPS sample_logits sample_prob)
op_library(tree_conv_op DEPS tree_conv)
