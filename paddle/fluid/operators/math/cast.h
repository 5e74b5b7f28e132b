// Public: conversion between element types.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// y = x as another type. Any type converts to any other, on every device.
//
//   to bool                  whether it is not 0, which is true of NaN
//   to a float               the nearest; to float16 and bfloat16 by way of float32
//   an integer to an integer wraps around
//   a float to an integer    toward zero, and then to the nearest that the type holds; NaN gives 0
//
// y takes x's shape and LoD. The gradient is the cast back.
template <typename Context>
class CastFunctor {
 public:
  explicit CastFunctor(DataType to) : to_(to) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  DataType to_;
};

}  // namespace scull::math
