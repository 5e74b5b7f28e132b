// Internal: what the devices share of elementwise.
#pragma once

#include <type_traits>

#include "paddle/fluid/operators/math/detail/strided_loops.h"
#include "paddle/fluid/operators/math/elementwise.h"

namespace scull::math::detail {

// A new operation is a name in elementwise.h and an entry in binary_math.h, and may have a faster
// form in jit/elementwise_kernels.cc. Broadcasting, threads and types come with that.
using math::BinaryOp;

// Whether the result is bool, and not of the operands' type.
constexpr bool Compares(BinaryOp op) { return op >= BinaryOp::kEqual; }
constexpr bool Divides(BinaryOp op) { return op >= BinaryOp::kDivide && op <= BinaryOp::kModulo; }

// The loops over x, y and out, which is not empty. In the innermost one, each stride is 1, or 0 for
// an operand that repeats.
using Broadcast = StridedLoops<3>;
enum BroadcastArray { kX, kY, kOut };

// Takes neither kGreaterThan nor kGreaterEqual, for which the caller swaps the operands.
void Combine(const CpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out);
void Combine(const GpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out);

// Both forms of ScaleOptions as scale (x + before) + after. Adding -0 changes no bit.
template <typename T>
struct Affine {
  explicit Affine(const ScaleOptions& options)
      : scale(From(options.scale)),
        before(From(options.bias_after_scale ? -0.0 : options.bias)),
        after(From(options.bias_after_scale ? options.bias : -0.0)) {}

  T scale;
  T before;
  T after;

 private:
  static T From(double value) {
    using Exact = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
    return static_cast<T>(static_cast<Exact>(value));
  }
};

void Scale(const CpuContext& context, const ScaleOptions& options, const Tensor& x, Tensor* y);
void Scale(const GpuContext& context, const ScaleOptions& options, const Tensor& x, Tensor* y);

}  // namespace scull::math::detail
