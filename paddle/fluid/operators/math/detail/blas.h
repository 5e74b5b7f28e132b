// Internal: what the devices share of blas.
#pragma once

#include "paddle/fluid/operators/math/blas.h"
#include "paddle/fluid/operators/math/detail/strided_product.h"

namespace scull::math::detail {

// The matrices in a tensor's last two dimensions. A single one repeats.
inline Factor FactorOf(const Tensor& tensor, bool transposed) {
  const int64_t rows = tensor.rank() > 2 ? tensor.dim(tensor.rank() - 2) : 0;
  return {tensor.raw_data(), tensor.row_stride(), rows * tensor.row_stride(), transposed};
}

inline MatrixBatch<void> ResultOf(Tensor* tensor) {
  const Factor layout = FactorOf(*tensor, false);
  return {tensor->raw_data(), layout.stride, layout.batch_stride};
}

// Multiply with our own GEMM instead of OpenBLAS. beta is 0 or 1.
void MultiplyPacked(const CpuContext& context, const StridedProduct& product);

// In place: x holds b on entry. It is not empty, and alpha is not 0.
void SolveTriangular(const CpuContext& context, const TrsmOptions& options, const Tensor& a,
                     Tensor* x);
void SolveTriangular(const GpuContext& context, const TrsmOptions& options, const Tensor& a,
                     Tensor* x);

// alpha is not 0 in these.
void Axpy(const CpuContext& context, double alpha, const Tensor& x, Tensor* y);
void Axpy(const GpuContext& context, double alpha, const Tensor& x, Tensor* y);

void Scal(const CpuContext& context, double alpha, Tensor* x);
void Scal(const GpuContext& context, double alpha, Tensor* x);

// The sum of x[i] y[i], or without y that of |x[i]|.
void DotOrAsum(const CpuContext& context, const Tensor& x, const Tensor* y, Tensor* sum);
void DotOrAsum(const GpuContext& context, const Tensor& x, const Tensor* y, Tensor* sum);

}  // namespace scull::math::detail
