functor_test(convolution)
functor_test(depthwise_conv)
functor_test(vol2col)
