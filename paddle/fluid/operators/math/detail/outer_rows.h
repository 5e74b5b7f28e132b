// Internal: for functors that move the steps of sequences, whatever a step's shape is.
#pragma once

#include <type_traits>

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

// A row of bytes for each index of the first `outer` dimensions. The tensor must be contiguous,
// unless those are all but its last.
template <typename AnyTensor>
auto OuterRows(AnyTensor& tensor, int outer = 1) {
  const int64_t size = SizeOf(tensor.dtype());
  const int64_t width = tensor.shape().Product(outer, tensor.rank());
  const int64_t stride = tensor.contiguous() ? width : tensor.row_stride();
  using Byte = std::remove_pointer_t<decltype(tensor.raw_data())>;
  return Matrix<Byte>{tensor.raw_data(), tensor.shape().Product(0, outer), width * size,
                      stride * size};
}

}  // namespace scull::math::detail
