#include "paddle/fluid/operators/math/jit/cos_sim_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/cos_sim_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Short runs add up in double, so that the error does not grow with the row.
template <typename T>
HWY_FLATTEN detail::RowProducts<double> Products(const T* x, const T* y, int64_t count) {
  const int64_t run = 32 * Lanes<T>();
  detail::RowProducts<double> total = {};
  for (int64_t first = 0; first < count; first += run) {
    Vec<T> xx = Splat<T>(0), xy = xx, yy = xx;
    ForEachVector<T>(std::min(run, count - first), [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> a = lanes.Load(x + first + i);
      const Vec<T> b = lanes.Load(y + first + i);
      xx = hn::MulAdd(a, a, xx);
      xy = hn::MulAdd(a, b, xy);
      yy = hn::MulAdd(b, b, yy);
    });
    total.xx += hn::GetLane(hn::SumOfLanes(Tag<T>(), xx));
    total.xy += hn::GetLane(hn::SumOfLanes(Tag<T>(), xy));
    total.yy += hn::GetLane(hn::SumOfLanes(Tag<T>(), yy));
  }
  return total;
}

template <typename T>
HWY_FLATTEN void Combine(double scale, double a, const T* u, double b, const T* v, int64_t count,
                         T* out) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const Vec<T> difference =
        hn::NegMulAdd(Splat<T>(b), lanes.Load(v + i), hn::Mul(Splat<T>(a), lanes.Load(u + i)));
    lanes.Store(hn::Mul(Splat<T>(scale), difference), out + i);
  });
}

template <typename T>
const CosSimKernels<T>& Table() {
  static constexpr CosSimKernels<T> kKernels = {Products<T>, Combine<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const CosSimKernels<T>& CosSimKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(CosSimKernels, Table<T>, isa);
}

template struct CosSimKernels<float>;
template struct CosSimKernels<double>;

}  // namespace scull::math::jit
#endif
