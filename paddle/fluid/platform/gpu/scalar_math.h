// Internal; part of device.h. Math on float and double, at the vendor's full accuracy.
#pragma once

#include <cmath>
#include <limits>

#include "paddle/fluid/platform/gpu/language.h"

namespace scull::gpu {

#define SCULL_GPU_MATH(Name, name)                                      \
  SCULL_HOST_DEVICE inline float Name(float x) { return ::name##f(x); } \
  SCULL_HOST_DEVICE inline double Name(double x) { return ::name(x); }

SCULL_GPU_MATH(Abs, fabs)
SCULL_GPU_MATH(Ceil, ceil)
SCULL_GPU_MATH(Erf, erf)
SCULL_GPU_MATH(Exp, exp)
SCULL_GPU_MATH(Expm1, expm1)
SCULL_GPU_MATH(Floor, floor)
SCULL_GPU_MATH(Log, log)
SCULL_GPU_MATH(Log1p, log1p)
SCULL_GPU_MATH(Sqrt, sqrt)
SCULL_GPU_MATH(Tanh, tanh)

#undef SCULL_GPU_MATH

SCULL_HOST_DEVICE inline float Pow(float x, float y) { return ::powf(x, y); }
SCULL_HOST_DEVICE inline double Pow(double x, double y) { return ::pow(x, y); }

// False for integers.
template <typename T>
SCULL_HOST_DEVICE constexpr bool IsNan(T x) {
  return x != x;
}

template <typename T>
SCULL_HOST_DEVICE constexpr T Infinity() {
  static_assert(std::numeric_limits<T>::has_infinity);
  return std::numeric_limits<T>::infinity();
}

// Operators for reductions and scans. Max and Min propagate NaN.
struct Sum {
  template <typename T>
  SCULL_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Max {
  template <typename T>
  SCULL_HOST_DEVICE T operator()(T a, T b) const {
    return a > b || IsNan(a) ? a : b;
  }
};

struct Min {
  template <typename T>
  SCULL_HOST_DEVICE T operator()(T a, T b) const {
    return a < b || IsNan(a) ? a : b;
  }
};

}  // namespace scull::gpu
