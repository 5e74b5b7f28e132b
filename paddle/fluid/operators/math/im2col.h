// Public: lays out the sliding windows of images as a matrix, and sums such a matrix back.
//
// Along each axis, tap k of window o reads pixel o * stride - leading padding + k * dilation, or 0
// where that is outside the image. There are
//
//   (size + both paddings - dilation * (kernel - 1) - 1) / stride + 1
//
// windows: OH down and OW across. It is an error if none fits. A window has K = C * kernel.height *
// kernel.width elements, in that order, in both image layouts.
//
// Tensors are contiguous float32 or float64, and on a GPU float16 or bfloat16. They must not
// overlap, and may be empty. K, OH * OW, H * W and the padded sides must each be below 2^31.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class ImageLayout {
  kNchw,  // [N, C, H, W]
  kNhwc,  // [N, H, W, C]
};

// Named for the order of channel, filter tap and output position.
enum class ColumnFormat {
  kCfo,  // [N, K, OH * OW]: a column for each window
  kOcf,  // [N * OH * OW, K]: a row for each window, and a LoD with a sequence for each image
};

struct Im2ColOptions {
  struct Pair {
    int64_t height = 1;
    int64_t width = 1;
  };
  struct Padding {
    int64_t top = 0;
    int64_t left = 0;
    int64_t bottom = 0;
    int64_t right = 0;
  };

  Pair kernel;
  Pair stride;
  Pair dilation;
  Padding padding;
  ColumnFormat format = ColumnFormat::kCfo;
  ImageLayout layout = ImageLayout::kNchw;
  Pair size_divisor;  // see `sizes` below
};

// Copies each window, bit for bit.
//
// `sizes` is optional, and for kOcf alone: [N, 2] of float32, float64, int32 or int64, the real
// height and width of images that were padded to one size. Image n then has as many windows as one
// of ceil(floor(sizes[n]) / size_divisor) would, which may be none; they start at its top left and
// read the whole image. It may be on the host. If it is on a GPU, the call waits for it.
template <typename Context>
class Im2ColFunctor {
 public:
  explicit Im2ColFunctor(const Im2ColOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& images, const Tensor* sizes,
                  Tensor* columns) const;

 private:
  Im2ColOptions options_;
};

// The gradient of Im2ColFunctor: each pixel becomes the sum of the elements that were read from it,
// or 0. `shape` is that of the images. One thread sums a pixel's m terms, in a fixed order and in
// float32 at the least, to within m / 2 epsilons of the sum of their magnitudes.
template <typename Context>
class Col2ImFunctor {
 public:
  explicit Col2ImFunctor(const Im2ColOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& columns, const Shape& shape,
                  const Tensor* sizes, Tensor* images) const;

 private:
  Im2ColOptions options_;
};

}  // namespace scull::math
