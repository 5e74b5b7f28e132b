op_library(interpolate_op OPS nearest_interp nearest_interp_v2 bilinear_interp bilinear_interp_v2
           DEPS interpolation)
op_library(pool_op OPS pool2d pool3d max_pool2d_with_index max_pool3d_with_index DEPS pooling)
op_library(spp_op DEPS pooling)
op_library(maxout_op DEPS maxouting)
op_library(pad_op OPS pad pad2d pad3d DEPS padding)
op_library(unpool_op DEPS unpooling)
