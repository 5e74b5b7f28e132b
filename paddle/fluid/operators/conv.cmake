op_library(conv_op
           OPS conv2d conv3d depthwise_conv2d conv2d_transpose conv3d_transpose
               depthwise_conv2d_transpose
           DEPS convolution depthwise_conv)
