op_library(cast_op DEPS cast)
op_library(elementwise_op
           OPS elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_max
               elementwise_min elementwise_pow elementwise_floordiv elementwise_mod equal not_equal
               less_than less_equal greater_than greater_equal logical_and logical_or logical_xor
               logical_not
           DEPS cast elementwise)
op_library(unary_op
           OPS relu sigmoid tanh abs square pow clip floor ceil exp log sqrt rsqrt reciprocal relu6
               leaky_relu hard_sigmoid hard_swish swish silu gelu
           DEPS activation_functions unary)
op_library(prelu_op DEPS prelu)
op_library(reduce_op
           OPS reduce_sum reduce_mean reduce_prod reduce_max reduce_min mean arg_max arg_min
           DEPS cast reduce)
op_library(scale_op DEPS elementwise)
op_library(where_op DEPS where)
