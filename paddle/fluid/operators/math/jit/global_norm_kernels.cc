#include "paddle/fluid/operators/math/jit/global_norm_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/global_norm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/widen-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_INLINE Vec<double> AddSquares(const T* x, Vec<double> sums) {
  const Vec<double> values = LoadWide(x);
  return hn::MulAdd(values, values, sums);
}

template <typename T>
double SumOfSquares(const T* x, int64_t count) {
  const int64_t lanes = Lanes<double>();
  Vec<double> a = Splat<double>(0), b = a, c = a, d = a;
  int64_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    a = AddSquares(x + i, a);
    b = AddSquares(x + i + lanes, b);
    c = AddSquares(x + i + 2 * lanes, c);
    d = AddSquares(x + i + 3 * lanes, d);
  }
  double sum = TotalOfLanes(hn::Add(hn::Add(a, b), hn::Add(c, d)));
  for (; i < count; ++i) sum += static_cast<double>(x[i]) * x[i];
  return sum;
}

template <typename T>
const GlobalNormKernels<T>& Table() {
  static constexpr GlobalNormKernels<T> kKernels = {SumOfSquares<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const GlobalNormKernels<T>& GlobalNormKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(GlobalNormKernels, Table<T>, isa);
}

template struct GlobalNormKernels<float>;
template struct GlobalNormKernels<double>;

}  // namespace scull::math::jit
#endif
