// Internal. detail/matrix_inverse.h describes the method.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct MatrixInverseKernels {
  int64_t (*lanes)();
  // Inverts up to lanes() matrices, one in each lane, in a workspace of n (n + 1) vectors. Returns
  // the first singular one, or -1.
  int64_t (*invert_lanes)(int64_t count, int64_t n, const T* x, T* y, T* workspace);
  // The steps for a panel that starts at the matrix's column `first`. Sets those steps' entries of
  // `pivots`, and returns false at a pivot of 0.
  bool (*eliminate)(Matrix<T> panel, int64_t first, int* pivots);

  static const MatrixInverseKernels& For(Isa isa);
};

}  // namespace scull::math::jit
