#include "paddle/fluid/operators/math/jit/ctc_loss_kernels.h"

#include <limits>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/ctc_loss_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include <hwy/contrib/math/math-inl.h>

#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using V = Vec<double>;

HWY_FLATTEN void Advance(const double* alpha, const double* skip, const double* emitted,
                         double* next, Matrix<double> shares) {
  const Whole<double> whole;
  const V one = Splat<double>(1);
  for (int64_t s = 0; s < shares.columns; s += Lanes<double>()) {
    const V stay = whole.Load(alpha + s);
    const V advance = whole.Load(alpha + s - 1);
    const V jump = hn::Add(whole.Load(alpha + s - 2), whole.Load(skip + s));
    const V max = hn::Max(stay, hn::Max(advance, jump));
    // A state that no path reaches keeps -infinity.
    const V shift = hn::Max(max, Splat<double>(std::numeric_limits<double>::lowest()));
    // The largest term is 1, so two exponentials serve for the three.
    const auto stays_most = hn::Eq(stay, shift);
    const auto jumps_most = hn::AndNot(stays_most, hn::Eq(jump, shift));
    const V first = ExpOfNonPositive(hn::Sub(hn::IfThenElse(stays_most, advance, stay), shift));
    const V second = ExpOfNonPositive(hn::Sub(hn::IfThenElse(jumps_most, advance, jump), shift));
    const V stayed = hn::IfThenElse(stays_most, one, first);
    const V jumped = hn::IfThenElse(jumps_most, one, second);
    const V advanced = hn::IfThenElse(stays_most, first, hn::IfThenElse(jumps_most, second, one));
    const V sum = hn::Add(one, hn::Add(first, second));
    whole.Store(hn::Add(hn::Add(max, whole.Load(emitted + s)), hn::Log(Tag<double>(), sum)),
                next + s);
    if (shares.data == nullptr) continue;
    const V norm = hn::Div(one, sum);
    whole.Store(hn::Mul(stayed, norm), shares[0] + s);
    whole.Store(hn::Mul(advanced, norm), shares[1] + s);
    whole.Store(hn::Mul(jumped, norm), shares[2] + s);
  }
}

HWY_FLATTEN void Retreat(Matrix<const double> shares, double* occupancy) {
  const Whole<double> whole;
  // Shares beyond the last state were never written, but no probability lies there either.
  const auto handed_back = [&](int64_t move, int64_t s) HWY_ATTR {
    const V mass = whole.Load(occupancy + s + move);
    return hn::IfThenZeroElse(hn::Eq(mass, Splat<double>(0)),
                              hn::Mul(mass, whole.Load(shares[move] + s + move)));
  };
  for (int64_t s = 0; s < shares.columns; s += Lanes<double>()) {
    whole.Store(hn::Add(handed_back(0, s), hn::Add(handed_back(1, s), handed_back(2, s))),
                occupancy + s);
  }
}

[[maybe_unused]] const CtcKernels& Table() {
  static constexpr CtcKernels kKernels = {Lanes<double>, Advance, Retreat};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const CtcKernels& CtcKernels::For(Isa isa) { return SCULL_CHOOSE_KERNELS(CtcKernels, Table, isa); }

}  // namespace scull::math::jit
#endif
