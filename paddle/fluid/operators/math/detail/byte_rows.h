// Internal: tensors as rows of bytes, for kernels that only move data.
#pragma once

#include <cstddef>

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

inline Matrix<const std::byte> ByteRows(const Tensor& tensor) {
  const int64_t size = SizeOf(tensor.dtype());
  return {tensor.raw_data(), tensor.rows(), tensor.columns() * size, tensor.row_stride() * size};
}

inline Matrix<std::byte> ByteRows(Tensor* tensor) {
  const Matrix<const std::byte> rows = ByteRows(*tensor);
  return {tensor->raw_data(), rows.rows, rows.columns, rows.stride};
}

}  // namespace scull::math::detail
