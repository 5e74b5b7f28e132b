// Internal: the loop bodies of positions.h, for all devices.
#pragma once

#include <type_traits>

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/operators/math/positions.h"

namespace scull::math::detail {

// Arithmetic in this type does not overflow for integers, and rounds once for float.
template <typename T>
using WideSum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <typename T>
struct RangeElement {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    out[item.index] = static_cast<T>(start + step * static_cast<WideSum<T>>(item.index));
  }

  WideSum<T> start;
  WideSum<T> step;
  T* out;
};

// An item is a line of [rows, length, columns].
template <typename T>
struct CumsumLine {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    WideSum<T> sum = 0;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t step = options.reverse ? length - 1 - i : i;
      const int64_t at = (item.row * length + step) * columns + item.column;
      const WideSum<T> before = sum;
      sum += static_cast<WideSum<T>>(x[at]);
      y[at] = static_cast<T>(options.exclusive ? before : sum);
    }
  }

  CumsumOptions options;
  int64_t length;
  int64_t columns;
  const T* x;
  T* y;
};

template <typename Bits>
struct TriangleElement {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    const int64_t diagonal = item.column - item.row % height;
    const bool kept = options.lower ? diagonal <= options.diagonal : diagonal >= options.diagonal;
    y[item.index] = kept ? x[item.index] : Bits{0};
  }

  TriangleOptions options;
  int64_t height;
  const Bits* x;
  Bits* y;
};

}  // namespace scull::math::detail
