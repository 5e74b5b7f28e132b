// Internal: the one matrix product under all of blas and under the GPU's Matmul.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

// Equally spaced row-major matrices. Strides count elements.
template <typename Void>
struct MatrixBatch {
  Void* data = nullptr;
  int64_t stride = 0;
  int64_t batch_stride = 0;
  bool transposed = false;  // of a result, only for the GPU's own kernels

  // From one row of op(matrix) to the next, and from one column to the next.
  constexpr int64_t row_step() const { return transposed ? 1 : stride; }
  constexpr int64_t column_step() const { return transposed ? stride : 1; }

  // The address of op(matrix `item`)[row, column].
  template <typename T>
  constexpr T* At(int64_t item, int64_t row, int64_t column) const {
    return static_cast<T*>(data) + item * batch_stride + row * row_step() + column * column_step();
  }

  constexpr MatrixBatch Transposed() const { return {data, stride, batch_stride, !transposed}; }
};

using Factor = MatrixBatch<const void>;

// c[i] = alpha op(a[i]) op(b[i]) + beta c[i] for i < batch, with op(a) [m, k] and op(b) [k, n].
// Any size may be 0. With alpha = 0, a and b are not read; with beta = 0, c is not.
struct StridedProduct {
  DataType dtype = DataType::kFloat32;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Factor a;
  Factor b;
  MatrixBatch<void> c;
  int64_t batch = 1;
  double alpha = 1;
  double beta = 0;

  bool empty() const { return batch == 0 || m == 0 || n == 0; }
  bool only_scales() const { return k == 0 || alpha == 0; }

  // The same work as c' = b' a'.
  StridedProduct Transposed() const {
    return {dtype, n, m, k, b.Transposed(), a.Transposed(), c.Transposed(), batch, alpha, beta};
  }
};

// Unchecked. The CPU's is in the library `blas`, and the GPU's in `gemm`.
void Multiply(const CpuContext& context, const StridedProduct& product);
void Multiply(const GpuContext& context, const StridedProduct& product);

}  // namespace scull::math::detail
