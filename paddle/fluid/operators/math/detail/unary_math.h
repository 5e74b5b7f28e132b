// Internal: each UnaryOp and its derivative on one number, for every device.
#pragma once

#include "paddle/fluid/operators/math/detail/binary_math.h"
#include "paddle/fluid/operators/math/detail/unary.h"

namespace scull::math::detail {

// Keeps a NaN.
template <typename T>
SCULL_HOST_DEVICE inline T Clamp(T x, T low, T high) {
  return x < low ? low : x > high ? high : x;
}

template <typename T>
SCULL_HOST_DEVICE inline T Logistic(T x) {
  return 1 / (1 + ::exp(-x));
}

template <typename T>
SCULL_HOST_DEVICE inline T NormalDistribution(T x) {
  return ::erfc(x * static_cast<T>(-std::numbers::sqrt2 / 2)) / 2;
}

template <typename T>
SCULL_HOST_DEVICE inline T GeluGate(T x) {
  return Logistic(x * (static_cast<T>(kGeluLinear) + static_cast<T>(kGeluCubic) * x * x));
}

template <UnaryOp kOp, typename T>
SCULL_HOST_DEVICE inline T ValueAt([[maybe_unused]] const UnaryParameters<T>& p, T x) {
  T y = x;
  if constexpr (std::is_integral_v<T>) {
    if constexpr (kOp == UnaryOp::kAbs) y = x < 0 ? static_cast<T>(0 - Wrap(x)) : x;
  } else {
    if constexpr (kOp == UnaryOp::kAbs) y = ::fabs(x);
    if constexpr (kOp == UnaryOp::kFloor) y = ::floor(x);
    if constexpr (kOp == UnaryOp::kCeil) y = ::ceil(x);
  }
  if constexpr (kOp == UnaryOp::kSquare) y = static_cast<T>(Wrap(x) * Wrap(x));
  if constexpr (kOp == UnaryOp::kCube) y = static_cast<T>(Wrap(x) * Wrap(x) * Wrap(x));
  if constexpr (kOp == UnaryOp::kPow) y = Power(x, p.a);
  if constexpr (kOp == UnaryOp::kClip) y = Clamp(x, p.a, p.b);
  if constexpr (kOp == UnaryOp::kExp) y = ::exp(x);
  if constexpr (kOp == UnaryOp::kLog) y = ::log(x);
  if constexpr (kOp == UnaryOp::kSqrt) y = ::sqrt(x);
  if constexpr (kOp == UnaryOp::kRsqrt) y = 1 / ::sqrt(x);
  if constexpr (kOp == UnaryOp::kReciprocal) y = 1 / x;
  if constexpr (kOp == UnaryOp::kLeakyRelu) y = x * (x < 0 ? p.a : p.b);
  if constexpr (kOp == UnaryOp::kHardSigmoid) y = Clamp<T>(p.a * x + p.b, 0, 1);
  if constexpr (kOp == UnaryOp::kHardSwish) y = x * (Clamp<T>(x + p.a, 0, p.b) * p.inverse_c);
  if constexpr (kOp == UnaryOp::kSwish) y = x * Logistic(p.a * x);
  if constexpr (kOp == UnaryOp::kGelu) y = x * NormalDistribution(x);
  if constexpr (kOp == UnaryOp::kGeluTanh) y = x * GeluGate(x);
  return y;
}

template <UnaryOp kOp, typename T>
SCULL_HOST_DEVICE inline T SlopeAt([[maybe_unused]] const UnaryParameters<T>& p,
                                   [[maybe_unused]] T x) {
  T slope = 0;
  if constexpr (kOp == UnaryOp::kAbs) slope = x > 0 ? T{1} : x < 0 ? T{-1} : x;
  if constexpr (kOp == UnaryOp::kSquare) slope = 2 * x;
  if constexpr (kOp == UnaryOp::kCube) slope = 3 * x * x;
  if constexpr (kOp == UnaryOp::kPow) slope = PowerByBase(x, p.a);
  if constexpr (kOp == UnaryOp::kClip) slope = x > p.a && x < p.b;
  if constexpr (kOp == UnaryOp::kExp) slope = ::exp(x);
  if constexpr (kOp == UnaryOp::kLog) slope = 1 / x;
  if constexpr (kOp == UnaryOp::kSqrt) slope = T{0.5} / ::sqrt(x);
  if constexpr (kOp == UnaryOp::kRsqrt) slope = T{-0.5} / (x * ::sqrt(x));
  if constexpr (kOp == UnaryOp::kReciprocal) slope = -1 / (x * x);
  if constexpr (kOp == UnaryOp::kLeakyRelu) slope = x < 0 ? p.a : p.b;
  if constexpr (kOp == UnaryOp::kHardSigmoid) {
    const T line = p.a * x + p.b;
    // NOLINTNEXTLINE(misc-redundant-expression): it takes `line` for an integer
    if (line > 0 && line < 1) slope = p.a;
  }
  if constexpr (kOp == UnaryOp::kHardSwish) {
    const T line = x + p.a;
    slope = (Clamp<T>(line, 0, p.b) + (line > 0 && line < p.b ? x : 0)) * p.inverse_c;
  }
  if constexpr (kOp == UnaryOp::kSwish) {
    const T gate = Logistic(p.a * x);
    slope = gate + gate * (1 - gate) * x * p.a;
  }
  if constexpr (kOp == UnaryOp::kGelu) {
    slope = NormalDistribution(x) + x * static_cast<T>(kNormalPeak) * ::exp(x * x / -2);
  }
  if constexpr (kOp == UnaryOp::kGeluTanh) {
    x = Clamp<T>(x, -kGeluFlat, kGeluFlat);
    const T gate = GeluGate(x);
    const T inner = static_cast<T>(kGeluLinear) + static_cast<T>(3 * kGeluCubic) * x * x;
    slope = gate + gate * (1 - gate) * x * inner;
  }
  return slope;
}

}  // namespace scull::math::detail
