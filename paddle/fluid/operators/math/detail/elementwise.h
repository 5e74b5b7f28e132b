// Internal: what the devices share of elementwise.
#pragma once

#include <type_traits>

#include "paddle/fluid/operators/math/detail/strided_loops.h"
#include "paddle/fluid/operators/math/elementwise.h"

namespace scull::math::detail {

// A new operation is a name here and an entry in the tables of jit/elementwise_kernels.cc and
// elementwise_gpu.h. Broadcasting, threads and types come with that.
enum class BinaryOp {
  kSecond,  // y, without reading x
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,      // floats only
  kLogicalAnd,  // bool only
  kLessThan,
};

enum class UnaryOp {
  kLog,         // floats only
  kLogicalNot,  // bool only
};

// Whether the result is bool, and not of the operands' type.
constexpr bool Compares(BinaryOp op) { return op >= BinaryOp::kLessThan; }

// The loops over x, y and out, which is not empty. In the innermost one, each stride is 1, or 0 for
// an operand that repeats.
using Broadcast = StridedLoops<3>;
enum BroadcastArray { kX, kY, kOut };

void Combine(const CpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out);
void Combine(const GpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out);

void Map(const CpuContext& context, UnaryOp op, const Tensor& x, Tensor* y);
void Map(const GpuContext& context, UnaryOp op, const Tensor& x, Tensor* y);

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
