// Internal: what the devices share of dropout.
#pragma once

#include "paddle/fluid/operators/math/dropout.h"

namespace scull::math::detail {

// Of 16 bits, in one block of a RandomStream.
inline constexpr int kDrawsPerBlock = 8;

// An element is multiplied by 0 if its draw is below the threshold, and else by the factor.
struct DropoutMask {
  RandomStream stream;
  int32_t threshold;
  double factor;
};

// There is at least one element.
void ApplyMask(const CpuContext& context, const DropoutMask& mask, const Tensor& x, Tensor* y);
void ApplyMask(const GpuContext& context, const DropoutMask& mask, const Tensor& x, Tensor* y);

// The rows of a tensor, or if `joined` all of them as one.
template <typename T>
Matrix<T> Runs(Matrix<T> rows, bool joined) {
  return joined ? Matrix<T>{rows.data, 1, rows.rows * rows.columns, 0} : rows;
}

}  // namespace scull::math::detail
