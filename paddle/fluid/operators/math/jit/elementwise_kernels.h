// Internal: the microkernels of elementwise.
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

template <typename T, typename Out = T>
using BinaryKernel = void (*)(Operand<T> x, Operand<T> y, Matrix<Out> out);

// T is float, double, int32_t, int64_t, or uint8_t for bool. An operation that has no vector
// form for T gives null. An output may be one of the inputs.
template <typename T>
struct ElementwiseKernels {
  BinaryKernel<T> (*binary)(BinaryOp op);
  BinaryKernel<T, uint8_t> (*comparison)(BinaryOp op);
  void (*affine)(detail::Affine<T> map, const T* x, T* y, int64_t count);

  static const ElementwiseKernels& For(Isa isa);
};

}  // namespace scull::math::jit
