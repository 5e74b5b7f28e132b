// Public: the convolution of images in which each output channel reads one input channel.
//
//   x       [N, C, H, W] for ImageLayout::kNchw, and [N, H, W, C] for kNhwc
//   filter  [C * M, 1, KH, KW] for both; output channel o reads input channel o / M
//
// It is convolution.h with C groups, and has that contract. But C is at least 1, halves are rounded
// only once, and a weight that is not finite may or may not make NaN of the padding.
#pragma once

#include "paddle/fluid/operators/math/vol2col.h"

namespace scull::math {

struct DepthwiseConvOptions {
  std::array<WindowSlide, 2> axes;  // down and across
  ImageLayout layout = ImageLayout::kNchw;
  bool relu_before = false;  // convolves max(x, 0)
};

template <typename Context>
class DepthwiseConvFunctor {
 public:
  explicit DepthwiseConvFunctor(const DepthwiseConvOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& filter, Tensor* y) const;

 private:
  DepthwiseConvOptions options_;
};

// dx from the gradient of y. It is also the transposed convolution of `dy`.
template <typename Context>
class DepthwiseConvInputGradFunctor {
 public:
  explicit DepthwiseConvInputGradFunctor(const DepthwiseConvOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& dy, const Tensor& filter, const Tensor& x,
                  Tensor* dx) const;
  // Without `relu_before`, the shape of x is enough.
  void operator()(const Context& context, const Tensor& dy, const Tensor& filter,
                  const Shape& x_shape, Tensor* dx) const;

 private:
  DepthwiseConvOptions options_;
};

// dfilter, of `filter_shape`, from the gradient of y.
template <typename Context>
class DepthwiseConvFilterGradFunctor {
 public:
  explicit DepthwiseConvFilterGradFunctor(const DepthwiseConvOptions& options)
      : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dy,
                  const Shape& filter_shape, Tensor* dfilter) const;

 private:
  DepthwiseConvOptions options_;
};

}  // namespace scull::math
