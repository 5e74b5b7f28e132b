// Public: inference through a run of 2-D convolutions, on the CPU, in float32 and channels-last.
//
// Rows flow through the layers a few at a time, so what lies between them stays in the cache and
// is never stored whole. convolution.h has the general case, with gradients and on every device.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {
namespace chain {
class Stage;
}  // namespace chain

enum class Nonlinearity {
  kNone,
  kClamp,      // min(max(x, low), high)
  kHardSwish,  // x clamp(x + 3, 0, 6) / 6
  kLeaky,      // x if x > 0, else slope x
  kSigmoid,
  kSwish,  // x sigmoid(x)
};

// out = scale nonlinearity(convolution + bias + residual) + shift.
struct ChainLayer {
  enum class Kind {
    kDense,       // filter [out, in, height, width]
    kDepthwise,   // filter [channels, 1, height, width]
    kTransposed,  // filter [in, out, height, width], which is also the stride; no padding
    kMaxPool,     // no filter, bias or epilogue; windows and padding as in pooling.h
  };
  struct Axis {
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;  // padding
    int64_t after = 0;
  };

  Kind kind = Kind::kDense;
  Tensor filter;
  std::array<int64_t, 2> window = {};  // for kMaxPool
  std::array<Axis, 2> axes;            // down, across
  bool same_padding = false;  // in place of the axes' own: what makes out = ceil(in / stride)
  Tensor bias;                // [out], or undefined
  Nonlinearity nonlinearity = Nonlinearity::kNone;
  Tensor slope;  // [out], for kLeaky
  float low = 0;
  float high = 0;
  float scale = 1;
  float shift = 0;
};

// The chain's input is put together as it is read: terms are summed, and sums are concatenated
// along the channels. Within a sum, a batch, height or width of 1 broadcasts.
struct ImageTerm {
  const Tensor* image = nullptr;           // [batch, height, width, channels]
  const Tensor* gate = nullptr;            // a factor, [batch, 1, 1, channels]; may be null
  float gate_offset = 0;                   // is added to the gate
  std::array<int64_t, 2> repeat = {1, 1};  // each pixel, down and across
  bool adds = false;                       // to the term before it, instead of following it
  // The image is [batch, channels, height, width]. Only for a sole term with none of the above.
  bool planar = false;
};

// Each element is summed in a fixed order, within (terms + 2) 2^-24 of the sum of the terms'
// magnitudes. A dense 3x3 layer may use Winograd's F(4, 3), whose error is relative to the largest
// input within 5 pixels and up to ten times that. NaN and infinity reach only the outputs whose
// windows hold them.
class ConvChainFunctor {
 public:
  // Packs the weights for the context's instruction set. With no layers, out is the input.
  ConvChainFunctor(const CpuContext& context, std::span<const ChainLayer> layers);
  ConvChainFunctor(ConvChainFunctor&&) noexcept;
  ~ConvChainFunctor();

  //   residual  of the last layer, which must be dense; out's shape; may be null
  //   out       [batch, height, width, channels]
  //   mean      of each image and channel of out, [batch, 1, 1, channels]; may be null
  void operator()(const CpuContext& context, std::span<const ImageTerm> input,
                  const Tensor* residual, Tensor* out, Tensor* mean = nullptr) const;

 private:
  std::vector<std::unique_ptr<const chain::Stage>> stages_;
  Isa isa_;
  bool takes_residual_;
};

}  // namespace scull::math
