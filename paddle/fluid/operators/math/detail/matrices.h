// Internal: ways to a Matrix, for kernels' drivers.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::math {

// Uninitialised, on the scratch's device.
template <typename T>
Matrix<T> TakeMatrix(Scratch& scratch, int64_t rows, int64_t columns) {
  return {scratch.Take<T>(rows * columns), rows, columns, columns};
}

// Of an optional argument: its data is null if that is absent.
template <typename T, typename OptionalTensor>
auto MatrixOrNone(OptionalTensor* tensor) {
  using Result = decltype(tensor->template matrix<T>());
  return tensor != nullptr ? tensor->template matrix<T>() : Result();
}

}  // namespace scull::math
