#include "paddle/fluid/operators/math/detail/batch_norm.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"

namespace scull::math::detail {
namespace {

// (x - center) gain + shift. It is aligned so that one access fetches it.
template <typename Real>
struct alignas(16) ChannelMap {
  Real center;
  Real gain;
  Real shift;
  Real slope;  // of a SecondOperand
};

template <typename T, typename Real = gpu::Accumulator<T>>
__global__ void MakeMaps(int64_t channels, Real epsilon, const T* mean, const T* variance,
                         const T* scale, const T* bias, const T* slopes, ChannelMap<Real>* maps) {
  for (const int64_t c : gpu::GridStride(channels)) {
    const Real deviation = variance != nullptr ? gpu::Sqrt(gpu::Widen(variance[c]) + epsilon) : 1;
    maps[c] = {mean != nullptr ? gpu::Widen(mean[c]) : 0,
               (scale != nullptr ? gpu::Widen(scale[c]) : 1) / deviation,
               bias != nullptr ? gpu::Widen(bias[c]) : 0,
               slopes != nullptr ? gpu::Widen(slopes[c]) : 0};
  }
}

// A thread divides once for each pack, and counts on from there.
template <typename T, typename Real = gpu::Accumulator<T>>
__global__ void ApplyMaps(ChannelLayout layout, const ChannelMap<Real>* maps, const T* x,
                          const T* weights, bool adds, T* y) {
  constexpr int N = gpu::kPackSize<T>;
  const int64_t count = layout.outer * layout.channels * layout.inner;
  for (const int64_t pack : gpu::GridStride(CeilDiv(count, N))) {
    const int64_t first = pack * N;
    gpu::Pack<T> values = LoadUpTo<N>(x + first, count - first);
    gpu::Pack<T> factors = {};
    if (weights != nullptr) factors = LoadUpTo<N>(weights + first, count - first);
    const int64_t plane = first / layout.inner;
    int64_t rest = (plane + 1) * layout.inner - first;
    int64_t c = plane % layout.channels;
    ChannelMap<Real> map = maps[c];
#pragma unroll
    for (int i = 0; i < N; ++i, --rest) {
      if (rest == 0) {
        rest = layout.inner;
        if (++c == layout.channels) c = 0;
        map = maps[c];
      }
      Real value = (gpu::Widen(values[i]) - map.center) * map.gain + map.shift;
      const Real weight = gpu::Widen(factors[i]);
      if (weights != nullptr) value = adds ? value + weight * map.slope : value * weight;
      values[i] = gpu::Narrow<T>(value);
    }
    StoreUpTo(y + first, count - first, values);
  }
}

}  // namespace

void Standardize(const GpuContext& context, ChannelLayout layout, double epsilon, const Tensor& x,
                 const BatchNormParameters& parameters, SecondOperand second, Tensor* y) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    using Real = gpu::Accumulator<T>;
    Scratch scratch(context);
    auto* const maps = scratch.Take<ChannelMap<Real>>(layout.channels);
    gpu::LaunchElementwise(context, MakeMaps<T, Real>, layout.channels, layout.channels,
                           static_cast<Real>(epsilon), DataOrNull<T>(parameters.mean),
                           DataOrNull<T>(parameters.variance), DataOrNull<T>(parameters.scale),
                           DataOrNull<T>(parameters.bias), DataOrNull<T>(second.slopes), maps);
    gpu::LaunchElementwise(context, ApplyMaps<T, Real>, CeilDiv(x.numel(), gpu::kPackSize<T>),
                           layout, maps, x.data<T>(), DataOrNull<T>(second.values),
                           second.slopes != nullptr, y->data<T>());
  });
}

}  // namespace scull::math::detail
