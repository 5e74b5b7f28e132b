// Internal: maxima and sums over grids of equal windows.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// One level of a window: `count` elements, at least one, that lie `step` apart.
struct WindowTaps {
  int64_t count = 1;
  int64_t step = 0;
};

// Windows of one shape. That of out[i][j] starts at x + i * row_step + j * column_step. With a
// column step of 2, the element after each tap must be readable too, unless they are small squares.
template <typename T>
struct WindowGrid {
  // 2 x 2 or 3 x 3, across channels or along a row at a stride of 2. These have unrolled kernels.
  bool IsSmallSquare() const {
    return outer.count == 1 && middle.count == inner.count &&
           (inner.count == 2 || inner.count == 3) &&
           (column_step == 1 || (column_step == 2 && inner.step == 1));
  }

  const T* x = nullptr;
  int64_t row_step = 0;
  int64_t column_step = 1;
  WindowTaps outer;
  WindowTaps middle;
  WindowTaps inner;
  T divisor = 1;  // of a sum
  Matrix<T> out;
};

// T is float or double. A window's result does not depend on the rest of its grid.
template <typename T>
struct PoolingKernels {
  using Reduce = void (*)(const WindowGrid<T>& grid);
  Reduce max;
  Reduce sum;

  static const PoolingKernels& For(Isa isa);
};

}  // namespace scull::math::jit
