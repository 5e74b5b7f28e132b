// Internal: the matrix product that other functors build on. The library is `gemm`.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

struct MatmulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  bool accumulate = false;  // c += instead of c =
};

// c = op(a) op(b), unchecked; any size may be 0. T is float or double. On the CPU this packs b into
// scratch memory and runs our GEMM; on a GPU it is the vendor's, or ours where that is absent.
template <typename T>
void Matmul(const CpuContext& context, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
            MatmulOptions options = {});
template <typename T>
void Matmul(const GpuContext& context, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
            MatmulOptions options = {});

}  // namespace scull::math::detail
