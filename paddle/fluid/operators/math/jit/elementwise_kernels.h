// Internal.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/detail/elementwise.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// A block of the output's size. A stride of 0 repeats one row.
template <typename T>
struct Operand {
  const T* data;
  int64_t stride;
  bool one_per_row;  // a row is its first element, repeated
};

// T is float, double, int32_t or int64_t. An output may be one of the inputs.
template <typename T>
struct ElementwiseKernels {
  using Binary = void (*)(Operand<T> x, Operand<T> y, Matrix<T> out);

  Binary binary[static_cast<int>(detail::BinaryOp::kCount)];
  void (*affine)(detail::Affine<T> map, const T* x, T* y, int64_t count);

  static const ElementwiseKernels& For(Isa isa);
};

}  // namespace scull::math::jit
