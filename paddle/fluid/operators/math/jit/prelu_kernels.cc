#include "paddle/fluid/operators/math/jit/prelu_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/prelu_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
void Backward(PreluArrays<T> arrays, int64_t first, int64_t count, const T* slopes, bool shared) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const Vec<T> x = lanes.Load(arrays.x + first + i);
    const Vec<T> dy = lanes.Load(arrays.dy + first + i);
    const Vec<T> slope = shared ? hn::Set(Tag<T>(), *slopes) : lanes.Load(slopes + i);
    const auto positive = hn::Gt(x, Splat<T>(0));
    if (arrays.dx != nullptr) {
      lanes.Store(hn::IfThenElse(positive, dy, hn::Mul(slope, dy)), arrays.dx + first + i);
    }
    if (arrays.terms != nullptr) {
      lanes.Store(hn::IfThenZeroElse(positive, hn::Mul(x, dy)), arrays.terms + first + i);
    }
  });
}

template <typename T>
const PreluKernels<T>& Table() {
  static constexpr PreluKernels<T> kKernels = {Backward<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const PreluKernels<T>& PreluKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(PreluKernels, Table<T>, isa);
}

template struct PreluKernels<float>;
template struct PreluKernels<double>;

}  // namespace scull::math::jit
#endif
