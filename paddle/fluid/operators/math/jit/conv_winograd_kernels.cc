#include "paddle/fluid/operators/math/jit/conv_winograd_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/conv_winograd_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/conv_epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using V = Vec<float>;

constexpr double kNear = kWinogradNear;
constexpr double kFar = kWinogradFar;
constexpr int64_t kMaxLanes = hn::MaxLanes(Tag<float>());

HWY_INLINE V Times(double factor, V x) { return hn::Mul(Splat<float>(factor), x); }
HWY_INLINE V PlusTimes(V sum, double factor, V x) {
  return hn::MulAdd(Splat<float>(factor), x, sum);
}

// Six inputs, which `from(i)` locates, to six points.
template <typename From>
HWY_INLINE void Evaluate(const From& from, float* to, int64_t stride) {
  const Whole<float> whole;
  const V d0 = whole.Load(from(0)), d1 = whole.Load(from(1)), d2 = whole.Load(from(2));
  const V d3 = whole.Load(from(3)), d4 = whole.Load(from(4)), d5 = whole.Load(from(5));
  constexpr double kBoth = kNear * kNear + kFar * kFar;
  const V near_even = PlusTimes(d4, -kFar * kFar, d2), near_odd = PlusTimes(d3, -kFar * kFar, d1);
  const V far_even = PlusTimes(d4, -kNear * kNear, d2), far_odd = PlusTimes(d3, -kNear * kNear, d1);
  whole.Store(PlusTimes(hn::Add(d0, d4), -kBoth, d2), to);
  whole.Store(PlusTimes(near_even, kNear, near_odd), to + stride);
  whole.Store(PlusTimes(near_even, -kNear, near_odd), to + 2 * stride);
  whole.Store(PlusTimes(far_even, kFar, far_odd), to + 3 * stride);
  whole.Store(PlusTimes(far_even, -kFar, far_odd), to + 4 * stride);
  whole.Store(PlusTimes(hn::Add(d1, d5), -kBoth, d3), to + 5 * stride);
}

// Six points to four outputs.
HWY_INLINE void Interpolate(const float* from, int64_t stride, V& y0, V& y1, V& y2, V& y3) {
  const auto point = [&](int i) HWY_ATTR { return Whole<float>().Load(from + i * stride); };
  const V near_even = hn::Add(point(1), point(2)), near_odd = hn::Sub(point(1), point(2));
  const V far_even = hn::Add(point(3), point(4)), far_odd = hn::Sub(point(3), point(4));
  y0 = hn::Add(hn::Add(point(0), near_even), far_even);
  y1 = PlusTimes(Times(kNear, near_odd), kFar, far_odd);
  y2 = PlusTimes(Times(kNear * kNear, near_even), kFar * kFar, far_even);
  y3 = PlusTimes(PlusTimes(point(5), kNear * kNear * kNear, near_odd), kFar * kFar * kFar, far_odd);
}

HWY_FLATTEN void ToPoints(const std::array<const float*, 6>& rows, int64_t pixel_stride,
                          const WinogradPoints& points) {
  const std::array<const float*, 6> inputs = rows;
  const WinogradPoints to = points;
  HWY_ALIGN float halfway[6][6][kMaxLanes];
  for (int64_t channel = 0; channel < to.channels; channel += Lanes<float>()) {
    for (int x = 0; x < 6; ++x) {
      const int64_t offset = x * pixel_stride + channel;
      Evaluate([&](int y) { return inputs[y] + offset; }, halfway[0][x], 6 * kMaxLanes);
    }
    for (int64_t y = 0; y < 6; ++y) {
      Evaluate([&](int x) { return halfway[y][x]; }, to.data + 6 * y * to.stride + channel,
               to.stride);
    }
  }
}

HWY_FLATTEN bool FromPoints(const WinogradPoints& points, const Epilogue& epilogue,
                            const WinogradOutput& output) {
  const Tag<float> d;
  const Whole<float> whole;
  HWY_ALIGN float halfway[4][6][kMaxLanes];
  V spoiled = hn::Zero(d);  // x - x is NaN unless x is finite
  ForEachVector<float>(points.channels, [&](int64_t channel, auto access) HWY_ATTR {
    V y0, y1, y2, y3;
    for (int x = 0; x < 6; ++x) {
      Interpolate(points.data + x * points.stride + channel, 6 * points.stride, y0, y1, y2, y3);
      whole.Store(y0, halfway[0][x]), whole.Store(y1, halfway[1][x]);
      whole.Store(y2, halfway[2][x]), whole.Store(y3, halfway[3][x]);
    }
    const V bias = whole.Load(epilogue.bias + channel);
    for (int64_t y = 0; y < output.height; ++y) {
      Interpolate(halfway[y][0], kMaxLanes, y0, y1, y2, y3);
      const V all = hn::Add(hn::Add(y0, y1), hn::Add(y2, y3));
      spoiled = hn::Or(spoiled, access.KeepOr(hn::Zero(d), hn::Sub(all, all)));
      const auto for_each_pixel = [&](const auto& visit) HWY_ATTR {
        visit(y0, 0);
        if (output.width > 1) visit(y1, 1);
        if (output.width > 2) visit(y2, 2);
        if (output.width > 3) visit(y3, 3);
      };
      for_each_pixel([&](V& sum, int64_t x) HWY_ATTR {
        sum = hn::Add(sum, bias);
        if (output.residuals[0] == nullptr) return;
        sum = hn::Add(sum, access.Load(output.residuals[y] + x * points.channels + channel));
      });
      FinishPixels(epilogue, channel, y0, y1, y2, y3);
      for_each_pixel([&](V& sum, int64_t x) HWY_ATTR {
        access.Store(sum, output.rows[y] + x * output.pixel_stride + channel);
      });
    }
  });
  return hn::AllTrue(d, hn::Eq(spoiled, hn::Zero(d)));
}

const WinogradKernels& Table() {
  static const WinogradKernels kernels = {ToPoints, FromPoints};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const WinogradKernels& WinogradKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(WinogradKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
