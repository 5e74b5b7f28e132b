// Internal: the types that arithmetic functors take.
#pragma once

#include "paddle/fluid/framework/argument_check.h"

namespace scull::math::detail {

// Declares an input that is float32, float64, int32 or int64, or on a GPU float16 or bfloat16.
inline ArgumentCheck::Argument NumberInput(ArgumentCheck& check, const char* name, const Tensor& x,
                                           const ArgumentCheck::Rules& rules = {}) {
  const ArgumentCheck::Argument argument = check.Input(name, x, rules);
  if (IsHalf(x.dtype())) return argument.FloatOrHalf();
  return argument.Types(
      {DataType::kFloat32, DataType::kFloat64, DataType::kInt32, DataType::kInt64});
}

// Those of the CPU.
template <typename Visitor>
void VisitNumber(DataType type, const Visitor& visit) {
  VisitType<float, double, int32_t, int64_t>(type, visit);
}

}  // namespace scull::math::detail
