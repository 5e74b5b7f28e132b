// Internal: checks a weight that may be int8.
#pragma once

#include "paddle/fluid/framework/argument_check.h"

namespace scull::math::detail {

// The type of the activations, biases and results that go with `weight`.
inline DataType ArithmeticType(const Tensor& weight) {
  return weight.dtype() == DataType::kInt8 ? DataType::kFloat32 : weight.dtype();
}

// `weight` is of `dtype` and has no scales, or it is int8 and has `columns` of them. They may be on
// the host.
inline void CheckWeightType(ArgumentCheck& check, const ArgumentCheck::Argument& checked,
                            const Tensor& weight, const Tensor& scales, DataType dtype,
                            int64_t columns) {
  if (!scales.defined()) {
    checked.Must(weight.dtype() != DataType::kInt8, "come with scales if it is int8");
    if (!IsHalf(dtype)) checked.Float();  // PackedWeight knows whether its device takes halves
    checked.Type(dtype);
    return;
  }
  checked.Must(weight.dtype() == DataType::kInt8, "be int8 if it has scales")
      .Must(dtype == DataType::kFloat32, "go with float32 if it is int8");
  check.Input("scales", scales, {.host = true}).Type(DataType::kFloat32).Dims({columns});
}

}  // namespace scull::math::detail
