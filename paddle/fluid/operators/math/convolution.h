// Public: convolution over two or three axes on plain weights, its transpose and its gradients.
//
//   x       [N, C, sides...] for ImageLayout::kNchw, and [N, sides..., C] for kNhwc
//   filter  [O, C / groups, kernel...] for both
//   y       [N, O, windows...] or [N, windows..., O]; WindowSlide tells how many windows there are
//
//   y[n, o, window] = the sum over c and tap of
//                     filter[o, c, tap] * x[n, o / (O / groups) * (C / groups) + c, window's tap]
//
// Tensors are contiguous and of one type: float32 or float64, and on a GPU float16 or bfloat16.
// Outputs overlap no input. N, C and O may be 0, and an empty sum is 0. NaN propagates; the padding
// is zeros, so it makes NaN of an infinite weight. The limits are those of vol2col.h.
//
// An element with m terms is within m / 2 epsilons of the sum of their magnitudes. Halves are
// summed in float32, but a gradient rounds them once more for each tap or image.
#pragma once

#include "paddle/fluid/operators/math/vol2col.h"

namespace scull::math {

struct ConvolutionOptions {
  std::array<WindowSlide, 3> axes;  // outermost first; images use the first two
  int64_t groups = 1;
  ImageLayout layout = ImageLayout::kNchw;
};

template <typename Context>
class ConvolutionFunctor {
 public:
  explicit ConvolutionFunctor(const ConvolutionOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& filter, Tensor* y) const;

 private:
  ConvolutionOptions options_;
};

// dx, of `x_shape`, from the gradient of y.
//
// This is also the transposed convolution of `dy`, with TransposedConvolutionShape as the shape.
// The other two functors then give its gradients, with the parts of x and y exchanged.
template <typename Context>
class ConvolutionInputGradFunctor {
 public:
  explicit ConvolutionInputGradFunctor(const ConvolutionOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& dy, const Tensor& filter,
                  const Shape& x_shape, Tensor* dx) const;

 private:
  ConvolutionOptions options_;
};

// dfilter, of `filter_shape`, from the gradient of y.
template <typename Context>
class ConvolutionFilterGradFunctor {
 public:
  explicit ConvolutionFilterGradFunctor(const ConvolutionOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dy,
                  const Shape& filter_shape, Tensor* dfilter) const;

 private:
  ConvolutionOptions options_;
};

// The shape of the smallest x whose convolution has `y_shape`. To add pixels at the end of an axis,
// take as many from its padding `after`.
Shape TransposedConvolutionShape(const ConvolutionOptions& options, const Shape& y_shape,
                                 const Shape& filter_shape);

}  // namespace scull::math
