// Internal: one step of a convolution chain, which makes rows of an image from rows of another.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "paddle/fluid/operators/math/conv_chain.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::chain {

struct Extent {
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
};

struct Range {
  int64_t first = 0;
  int64_t last = 0;

  int64_t size() const { return last - first; }
};

// One channels-last image, of which memory holds `ring` rows at a time.
struct Rows {
  float* data = nullptr;
  Extent extent;
  int64_t pixel_stride = 0;
  int64_t row_stride = 0;
  int64_t ring = 0;

  float* operator[](int64_t y) const { return data + (y < ring ? y : y % ring) * row_stride; }
  // Only for a padded ring, whose extra row is zeros.
  const float* OrZeros(int64_t y) const {
    return y >= 0 && y < extent.height ? (*this)[y] : data + ring * row_stride;
  }
  Matrix<float> Pixels(int64_t y) const {
    return {(*this)[y], extent.width, extent.channels, pixel_stride};
  }
};

// A window along one axis of an input of known size.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;

  int64_t reach() const { return (size - 1) * dilation + 1; }
  int64_t Start(int64_t out) const { return out * stride - before; }
};

// How a stage works on an input of one size.
struct Fit {
  Extent in;
  Extent out;
  Window down;
  Window across;
  int64_t spread = 1;   // the output rows that one window gives
  int64_t granule = 1;  // ranges of rows start at a multiple of this
  int64_t step = 1;     // the rows that make a worthwhile call
  // It reads zeros around the image: above, below, `across.before` to the left and this far right.
  bool padded = false;
  int64_t right_margin = 0;
  bool dense_pixels = false;  // it is faster if nothing lies between the pixels
  int64_t work_bytes = 0;
  int64_t weight_bytes = 0;
  int64_t row_cost = 0;  // in the unit of CpuOptions::grain

  Range InputOf(Range rows) const {
    return {std::clamp<int64_t>(down.Start(rows.first / spread), 0, in.height),
            std::clamp<int64_t>(down.Start((rows.last - 1) / spread) + down.reach(), 0, in.height)};
  }
  bool pointwise() const {
    return down.reach() == 1 && across.reach() == 1 && down.stride == 1 && across.stride == 1 &&
           !padded && out.height == in.height * spread;
  }
};

struct Job {
  const Fit& fit;
  const Rows& in;
  const Rows& out;
  const Rows* residual;
  Range rows;
  std::byte* work;
};

class Stage {
 public:
  virtual ~Stage() = default;
  // Throws if the input does not suit it.
  virtual Fit FitTo(const Extent& in) const = 0;
  virtual void Run(const Job& job) const = 0;
};

// The rows of that width that keep the register tiles full.
inline int64_t StepFor(int64_t width) { return CeilDiv(64, std::max<int64_t>(width, 1)); }

// Packs a layer as one stage or more.
void AppendStages(const CpuContext& context, const ChainLayer& layer,
                  std::vector<std::unique_ptr<const Stage>>& stages);

}  // namespace scull::math::chain
