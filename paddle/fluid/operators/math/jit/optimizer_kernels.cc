#include "paddle/fluid/operators/math/jit/optimizer_kernels.h"

#include <cmath>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/optimizer_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using detail::Blend, detail::Coefficients, detail::Formula;
using hn::Abs, hn::Add, hn::CopySign, hn::Div, hn::Eq, hn::IfThenZeroElse, hn::Le, hn::Lt, hn::Mul,
    hn::MulAdd, hn::NegMulAdd, hn::Sqrt, hn::Sub;

// Only ftrl with an uncommon lr_power needs it.
template <typename T>
HWY_INLINE Vec<T> Pow(Vec<T> x, T power) {
  T lanes[hn::MaxLanes(Tag<T>())];
  hn::StoreU(x, Tag<T>(), lanes);
  for (int64_t i = 0; i < Lanes<T>(); ++i) lanes[i] = std::pow(lanes[i], power);
  return hn::LoadU(Tag<T>(), lanes);
}

#define SCULL_FORMULA HWY_INLINE
#include "paddle/fluid/operators/math/detail/optimizer_formulas.h"
#undef SCULL_FORMULA

template <Formula kFormula, typename T>
HWY_FLATTEN void Update(const Coefficients<T>& coefficients, const detail::Updated<T>& updated,
                        int64_t first, int64_t count, const T* gradient) {
  constexpr int kStates = detail::StateCount(kFormula);
  // Copies that no store can alias, so that they stay in registers.
  const Coefficients<T> c = coefficients;
  const detail::Updated<T> arrays = updated;
  ForEachVector<T>(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const int64_t at = first + i;
    const Vec<T> zero = Splat<T>(0);
    Vec<T> p = lanes.Load(arrays.parameter + at);
    Vec<T> s0 = kStates > 0 ? lanes.Load(arrays.states[0] + at) : zero;
    Vec<T> s1 = kStates > 1 ? lanes.Load(arrays.states[1] + at) : zero;
    Vec<T> s2 = kFormula == Formula::kCenteredRmsprop ? lanes.Load(arrays.states[2] + at) : zero;
    Apply<kFormula>(c, gradient != nullptr ? lanes.Load(gradient + i) : zero, p, s0, s1, s2);
    if (kFormula != Formula::kLambDirection) lanes.Store(p, arrays.parameter + at);
    if (kStates > 0) lanes.Store(s0, arrays.states[0] + at);
    if (kStates > 1) lanes.Store(s1, arrays.states[1] + at);
    if (kStates > 2) lanes.Store(s2, arrays.states[2] + at);
  });
}

template <typename T>
typename OptimizerKernels<T>::Update UpdateFor(Formula formula) {
  typename OptimizerKernels<T>::Update update = nullptr;
  detail::VisitFormula(formula, [&]<Formula kFormula>() { update = Update<kFormula, T>; });
  return update;
}

template <typename T>
const OptimizerKernels<T>& Table() {
  static constexpr OptimizerKernels<T> kKernels = {UpdateFor<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const OptimizerKernels<T>& OptimizerKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(OptimizerKernels, Table<T>, isa);
}

template struct OptimizerKernels<float>;
template struct OptimizerKernels<double>;

}  // namespace scull::math::jit
#endif
