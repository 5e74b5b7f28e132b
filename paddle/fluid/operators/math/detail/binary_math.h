// Internal: each BinaryOp on one pair of numbers, for every device.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): devices have the global overloads

#include <type_traits>

#include "paddle/fluid/operators/math/detail/elementwise.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

// Kernels take a bool as a byte that is 0 or 1.
using BoolByte = uint8_t;

inline constexpr char kDivisionByZero[] = "integer division by zero";

template <BinaryOp... kOps>
struct BinaryOps {
  static constexpr bool Has(BinaryOp op) { return ((op == kOps) || ...); }
};

// The operations that each type takes. The cheap ones are bound by memory.
using Comparisons =
    BinaryOps<BinaryOp::kEqual, BinaryOp::kNotEqual, BinaryOp::kLessThan, BinaryOp::kLessEqual>;

template <BinaryOp... kMore>
using Arithmetic = BinaryOps<BinaryOp::kSecond, BinaryOp::kAdd, BinaryOp::kSubtract,
                             BinaryOp::kMultiply, BinaryOp::kMax, BinaryOp::kMin, kMore...>;

using Logic = BinaryOps<BinaryOp::kSecond, BinaryOp::kLogicalAnd, BinaryOp::kLogicalOr,
                        BinaryOp::kLogicalXor, BinaryOp::kLogicalNand, BinaryOp::kEqual,
                        BinaryOp::kNotEqual, BinaryOp::kLessThan, BinaryOp::kLessEqual>;

template <typename T>
using CheapOps =
    std::conditional_t<std::is_floating_point_v<T>,
                       Arithmetic<BinaryOp::kDivide, BinaryOp::kLeakyRelu>,
                       std::conditional_t<std::is_same_v<T, BoolByte>, Logic, Arithmetic<>>>;

template <BinaryOp... kMore>
using Quotients = BinaryOps<BinaryOp::kRemainder, BinaryOp::kFloorDivide, BinaryOp::kModulo,
                            BinaryOp::kPow, kMore...>;

template <typename T>
using CostlyOps = std::conditional_t<std::is_floating_point_v<T>,
                                     Quotients<BinaryOp::kPowByBase, BinaryOp::kPowByExponent>,
                                     Quotients<BinaryOp::kDivide>>;

// For an integer, its unsigned form, whose overflow is defined.
template <typename T>
SCULL_HOST_DEVICE inline auto Wrap(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x;
  }
}

// Dividing an integer by 0 or -1 could trap. The caller reports the former.
template <typename T>
SCULL_HOST_DEVICE inline T Quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    if (y == 0 || y == -1) return static_cast<T>(Wrap(x) * Wrap(y));
  }
  return x / y;
}

template <typename T>
SCULL_HOST_DEVICE inline T Remainder(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return y == 0 || y == -1 ? 0 : x % y;
  } else {
    return ::fmod(x, y);
  }
}

// Whether the quotient toward zero lies above the exact one.
template <typename T>
SCULL_HOST_DEVICE inline bool RoundedUp(T remainder, T y) {
  return remainder != 0 && (remainder < 0) != (y < 0);
}

template <typename T>
SCULL_HOST_DEVICE inline T FloorQuotient(T x, T y) {
  const T remainder = Remainder(x, y);
  const T excess = RoundedUp(remainder, y) ? 1 : 0;
  if constexpr (std::is_integral_v<T>) {
    return Quotient(x, y) - excess;
  } else {  // floor(x / y) would be one too many where the division rounds up to a whole number
    return y == 0 ? x / y : ::round((x - remainder) / y) - excess;
  }
}

template <typename T>
SCULL_HOST_DEVICE inline T Power(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    if (y < 0 && x != 1 && x != -1) return 0;
    auto result = Wrap(T{1});
    auto square = Wrap(x);
    for (auto bits = Wrap(y); bits != 0; bits /= 2, square *= square) {
      if (bits % 2 == 1) result *= square;
    }
    return static_cast<T>(result);
  } else {
    return ::pow(x, y);
  }
}

template <typename T>
SCULL_HOST_DEVICE inline T PowerByBase(T x, T y) {
  return y == 0 ? T{0} : y * Power(x, y - 1);
}

// A comparison gives 0 or 1 as a T.
template <BinaryOp kOp, typename T>
SCULL_HOST_DEVICE inline T Evaluate([[maybe_unused]] T x, T y) {
  T result = y;
  if constexpr (kOp == BinaryOp::kAdd) result = static_cast<T>(Wrap(x) + Wrap(y));
  if constexpr (kOp == BinaryOp::kSubtract) result = static_cast<T>(Wrap(x) - Wrap(y));
  if constexpr (kOp == BinaryOp::kMultiply) result = static_cast<T>(Wrap(x) * Wrap(y));
  if constexpr (kOp == BinaryOp::kDivide) result = Quotient(x, y);
  if constexpr (kOp == BinaryOp::kRemainder) result = Remainder(x, y);
  if constexpr (kOp == BinaryOp::kFloorDivide) result = FloorQuotient(x, y);
  if constexpr (kOp == BinaryOp::kModulo) {
    result = Remainder(x, y);
    if (RoundedUp(result, y)) result += y;
  }
  // NOLINTBEGIN(misc-redundant-expression): tests for NaN
  if constexpr (kOp == BinaryOp::kMax) result = x >= y || x != x ? x : y;
  if constexpr (kOp == BinaryOp::kMin) result = x <= y || x != x ? x : y;
  // NOLINTEND(misc-redundant-expression)
  if constexpr (kOp == BinaryOp::kPow) result = Power(x, y);
  if constexpr (kOp == BinaryOp::kLeakyRelu) result = x > 0 ? x : x * y;
  if constexpr (kOp == BinaryOp::kPowByBase) result = PowerByBase(x, y);
  if constexpr (kOp == BinaryOp::kPowByExponent) {
    const T power = Power(x, y);
    result = power == 0 || (x == 0 && y == 0) ? T{0} : power * ::log(x);
  }
  if constexpr (kOp == BinaryOp::kLogicalAnd) result = x & y;
  if constexpr (kOp == BinaryOp::kLogicalOr) result = x | y;
  if constexpr (kOp == BinaryOp::kLogicalXor) result = x ^ y;
  if constexpr (kOp == BinaryOp::kLogicalNand) result = (x & y) ^ 1;
  if constexpr (kOp == BinaryOp::kEqual) result = x == y;
  if constexpr (kOp == BinaryOp::kNotEqual) result = x != y;
  if constexpr (kOp == BinaryOp::kLessThan) result = x < y;
  if constexpr (kOp == BinaryOp::kLessEqual) result = x <= y;
  return result;
}

}  // namespace scull::math::detail
