#include "paddle/fluid/operators/math/jit/batch_norm_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/batch_norm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_FLATTEN void Apply(ChannelMaps<T> maps, int64_t begin, int64_t end, const T* x,
                       const T* weights, T* y) {
  const auto map = [=](int64_t i, auto lanes, Vec<T> center, Vec<T> gain, Vec<T> shift,
                       Vec<T> slope) HWY_ATTR {
    Vec<T> value = hn::MulAdd(hn::Sub(lanes.Load(x + i), center), gain, shift);
    if (weights != nullptr) {
      const Vec<T> weight = lanes.Load(weights + i);
      value = maps.slope != nullptr ? hn::MulAdd(weight, slope, value) : hn::Mul(value, weight);
    }
    lanes.Store(value, y + i);
  };
  int64_t c = begin / maps.inner % maps.count;
  if (maps.inner == 1) {
    for (; begin < end; begin += maps.count - c, c = 0) {
      ForEachVector<T>(std::min(maps.count - c, end - begin), [&](int64_t i, auto lanes) HWY_ATTR {
        map(begin + i, lanes, lanes.Load(maps.center + c + i), lanes.Load(maps.gain + c + i),
            lanes.Load(maps.shift + c + i),
            maps.slope != nullptr ? lanes.Load(maps.slope + c + i) : Splat<T>(0));
      });
    }
    return;
  }
  for (int64_t rest = maps.inner - begin % maps.inner; begin < end; rest = maps.inner) {
    const Vec<T> center = Splat<T>(maps.center[c]);
    const Vec<T> gain = Splat<T>(maps.gain[c]);
    const Vec<T> shift = Splat<T>(maps.shift[c]);
    const Vec<T> slope = Splat<T>(maps.slope != nullptr ? maps.slope[c] : 0);
    ForEachVector<T>(std::min(rest, end - begin), [&](int64_t i, auto lanes) HWY_ATTR {
      map(begin + i, lanes, center, gain, shift, slope);
    });
    begin += rest;
    if (++c == maps.count) c = 0;
  }
}

template <typename T>
const BatchNormKernels<T>& Table() {
  static constexpr BatchNormKernels<T> kKernels = {Apply<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const BatchNormKernels<T>& BatchNormKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(BatchNormKernels, Table<T>, isa);
}

template struct BatchNormKernels<float>;
template struct BatchNormKernels<double>;

}  // namespace scull::math::jit
#endif
