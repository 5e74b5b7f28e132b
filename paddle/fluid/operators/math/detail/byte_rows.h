// Internal: tensors as rows of bytes, for kernels that only move data.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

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

// Fills `to` on the host, from rows that start `from_stride` bytes apart.
inline void CopyRows(const std::byte* from, int64_t from_stride, Matrix<std::byte> to) {
  const auto copy = [=](auto bytes) {
    for (int64_t row = 0; row < to.rows; ++row) {
      std::memcpy(to[row], from + row * from_stride, bytes);
    }
  };
  // A call to memcpy would cost more than these few bytes do.
  if (to.columns == 1) return copy(std::integral_constant<size_t, 1>());
  if (to.columns == 2) return copy(std::integral_constant<size_t, 2>());
  if (to.columns == 4) return copy(std::integral_constant<size_t, 4>());
  if (to.columns == 8) return copy(std::integral_constant<size_t, 8>());
  if (to.columns == 12) return copy(std::integral_constant<size_t, 12>());
  if (to.columns == 16) return copy(std::integral_constant<size_t, 16>());
  copy(to.columns);
}

}  // namespace scull::math::detail
