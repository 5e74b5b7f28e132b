// Internal: what the devices share of unary.
#pragma once

#include <numbers>

#include "paddle/fluid/operators/math/detail/cast.h"
#include "paddle/fluid/operators/math/unary.h"

namespace scull::math::detail {

// A new operation is a name in unary.h and an entry here, in unary_math.h and in jit/unary-inl.h.
template <UnaryOp... kOps>
struct UnaryOps {};

// All but kPow, which has no vector form.
template <UnaryOp... kMore>
using FloatOps =
    UnaryOps<UnaryOp::kAbs, UnaryOp::kSquare, UnaryOp::kCube, UnaryOp::kClip, UnaryOp::kFloor,
             UnaryOp::kCeil, UnaryOp::kExp, UnaryOp::kLog, UnaryOp::kSqrt, UnaryOp::kRsqrt,
             UnaryOp::kReciprocal, UnaryOp::kLeakyRelu, UnaryOp::kHardSigmoid, UnaryOp::kHardSwish,
             UnaryOp::kSwish, UnaryOp::kGelu, UnaryOp::kGeluTanh, kMore...>;

using IntegerOps = UnaryOps<UnaryOp::kAbs, UnaryOp::kSquare, UnaryOp::kCube, UnaryOp::kPow,
                            UnaryOp::kClip, UnaryOp::kFloor, UnaryOp::kCeil>;

template <typename T>
using UnaryOpsOf = std::conditional_t<std::is_integral_v<T>, IntegerOps, FloatOps<UnaryOp::kPow>>;

// The options in the type that a kernel computes in.
template <typename T>
struct UnaryParameters {
  explicit UnaryParameters(const UnaryOptions& options)
      : a(Convert<T>(options.a)),
        b(Convert<T>(options.b)),
        inverse_c(Convert<T>(options.c != 0 ? 1 / options.c : 0)) {}

  T a;
  T b;
  T inverse_c;
};

// kGeluTanh is x sigmoid(x (kGeluLinear + kGeluCubic x^2)), which does not cancel for negative x.
inline constexpr double kGeluLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
inline constexpr double kGeluCubic = 0.044715 * kGeluLinear;
// Beyond this its derivative is 0 or 1, and the cube could overflow.
inline constexpr double kGeluFlat = 30;
// The standard normal density at 0.
inline constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// out = op(x), or if dy is not null, dy times the derivative.
void Map(const CpuContext& context, const UnaryOptions& options, const Tensor& x, const Tensor* dy,
         Tensor* out);
void Map(const GpuContext& context, const UnaryOptions& options, const Tensor& x, const Tensor* dy,
         Tensor* out);

}  // namespace scull::math::detail
