#include "paddle/fluid/operators/math/jit/conv_depthwise_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/conv_depthwise_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/conv_epilogue-inl.h"
#include "paddle/fluid/operators/math/jit/tuning-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using V = Vec<float>;

// A strip is this many neighbouring outputs for one vector of channels.
constexpr size_t kStrip = kTuned<float> ? 8 : 2;

// Adds an input to a sum for which it is at kTap of the window's row, if there is such a tap.
template <int kTaps, int kTap>
HWY_INLINE V AddTap(V input, V sum, V w0, V w1, V w2, V w3, V w4) {
  if constexpr (kTap < 0 || kTap >= kTaps) return sum;
  return hn::MulAdd(input,
                    kTap == 0   ? w0
                    : kTap == 1 ? w1
                    : kTap == 2 ? w2
                    : kTap == 3 ? w3
                                : w4,
                    sum);
}

// One row of a window of up to five columns. Each input is loaded once for all sums that it feeds.
// Unless kInside, the columns from `first` on may lie outside the image's `width`.
template <int kTaps, int kStride, bool kInside, int kColumn = 0, typename Access, size_t... kOut,
          typename... Sums>
HWY_INLINE void AddColumns(const float* row, int64_t stride, int64_t first, int64_t width,
                           Access access, V w0, V w1, V w2, V w3, V w4,
                           std::index_sequence<kOut...> outs, Sums&... sums) {
  if (kInside || static_cast<uint64_t>(first + kColumn) < static_cast<uint64_t>(width)) {
    const V input = access.Load(row + kColumn * stride);
    ((sums = AddTap<kTaps, kColumn - int{kOut} * kStride>(input, sums, w0, w1, w2, w3, w4)), ...);
  }
  if constexpr (kColumn + 1 < int{kStrip - 1} * kStride + kTaps) {
    AddColumns<kTaps, kStride, kInside, kColumn + 1>(row, stride, first, width, access, w0, w1, w2,
                                                     w3, w4, outs, sums...);
  }
}

// A kTaps of 0 stands for any window.
template <int kTaps, int kStride, bool kInside, typename Access, size_t... kOut, typename... Sums>
HWY_INLINE void ConvolveStrip(const DepthwiseRow& row, int64_t x, int64_t channel, Access access,
                              std::index_sequence<kOut...> outs, Sums... sums) {
  const Tag<float> d;
  const int64_t lanes = Lanes<float>();
  const int64_t first = row.across.Start(x);
  const int64_t offset = first * row.in_stride + channel;
  const float* weights = row.weights + channel * row.taps;
  for (const float* const input : row.inputs) {
    if constexpr (kTaps > 0) {
      const auto weight = [&](int tap) HWY_ATTR {
        return hn::LoadU(d, weights + HWY_MIN(tap, kTaps - 1) * lanes);
      };
      AddColumns<kTaps, kStride, kInside>(input + offset, row.in_stride, first, row.in_width,
                                          access, weight(0), weight(1), weight(2), weight(3),
                                          weight(4), outs, sums...);
      weights += kTaps * lanes;
    } else {
      for (int64_t tap = 0; tap < row.across.size; ++tap, weights += lanes) {
        const auto add = [&](V sum, int64_t out) HWY_ATTR {
          const int64_t column = first + out * row.across.stride + tap * row.across.dilation;
          if (column < 0 || column >= row.in_width) return sum;
          return hn::MulAdd(access.Load(input + column * row.in_stride + channel),
                            hn::LoadU(d, weights), sum);
        };
        ((sums = add(sums, kOut)), ...);
      }
    }
  }
  FinishPixels(row.epilogue, channel, sums...);
  const int64_t stride = row.out_stride;
  const int64_t count = row.out_width - x;
  float* const output = row.output + x * stride + channel;
  ((kInside || int64_t{kOut} < count ? access.Store(sums, output + kOut * stride) : void()), ...);
}

// The row is a copy, so that the compiler need not read it again after each store.
template <int kTaps, int kStride, bool kInside, size_t... kOut>
HWY_NOINLINE HWY_FLATTEN void ConvolveStrips(const DepthwiseRow row, int64_t first, int64_t last,
                                             std::index_sequence<kOut...> outs) {
  for (int64_t x = first; x < last; x += kStrip) {
    ForEachVector<float>(row.channels, [&](int64_t channel, auto access) HWY_ATTR {
      const V bias = hn::LoadU(Tag<float>(), row.epilogue.bias + channel);
      ConvolveStrip<kTaps, kStride, kInside>(row, x, channel, access, outs,
                                             (static_cast<void>(kOut), bias)...);
    });
  }
}

template <int kTaps, int kStride>
void ConvolveRow(const DepthwiseRow& row) {
  constexpr auto kOuts = std::make_index_sequence<kStrip>();
  const auto inside = [&](int64_t x) {
    const int64_t last = x + int64_t{kStrip} - 1;
    return kTaps > 0 && row.across.Start(x) >= 0 && last < row.out_width &&
           row.across.Start(last) + kTaps <= row.in_width;
  };
  for (int64_t first = 0, last = 0; first < row.out_width; first = last) {
    while (last < row.out_width && inside(last) == inside(first)) last += kStrip;
    inside(first) ? ConvolveStrips<kTaps, kStride, (kTaps > 0)>(row, first, last, kOuts)
                  : ConvolveStrips<kTaps, kStride, false>(row, first, last, kOuts);
  }
}

void Convolve(const DepthwiseRow& row) {
  if constexpr (kTuned<float>) {
    const chain::Window& window = row.across;
    if (window.dilation == 1 && window.stride <= 2) {
      const bool halves = window.stride == 2;
      if (window.size == 3) return halves ? ConvolveRow<3, 2>(row) : ConvolveRow<3, 1>(row);
      if (window.size == 5) return halves ? ConvolveRow<5, 2>(row) : ConvolveRow<5, 1>(row);
    }
  }
  ConvolveRow<0, 0>(row);
}

const DepthwiseRowKernels& Table() {
  static const DepthwiseRowKernels kernels = {Convolve, Lanes<float>()};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const DepthwiseRowKernels& DepthwiseRowKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(DepthwiseRowKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
