// Internal: what the devices share of where.
#pragma once

#include "paddle/fluid/operators/math/detail/broadcast.h"

namespace scull::math::detail {

// The loops over the arrays of a Broadcast, and then the condition.
using Selection = StridedLoops<4>;
inline constexpr int kCondition = 3;

// out = condition ? x : y, unchecked, where `out` has its shape already. An operand that is not
// defined stands for zeros.
void Select(const CpuContext& context, const Tensor& condition, const Tensor& x, const Tensor& y,
            Tensor* out);
void Select(const GpuContext& context, const Tensor& condition, const Tensor& x, const Tensor& y,
            Tensor* out);

// Sums dout to dx where the condition holds, and to dy elsewhere. Either may be null.
template <typename Context>
void SplitGradient(const Context& context, const Tensor& condition, const Tensor& dout, Tensor* dx,
                   Tensor* dy) {
  SumTermsTo(context, dout.shape(), dx,
             [&](Tensor* terms) { Select(context, condition, dout, Tensor(), terms); });
  SumTermsTo(context, dout.shape(), dy,
             [&](Tensor* terms) { Select(context, condition, Tensor(), dout, terms); });
}

}  // namespace scull::math::detail
