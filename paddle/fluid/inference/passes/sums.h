// Internal.
#pragma once

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {

// The elementwise_add that makes `value` for one reader, if it broadcasts as in NumPy. Otherwise
// null. Paddle 1 saves `x + y` with axis 0, which has no effect on operands of one rank.
inline const Node* SoleSum(const Rewriter& rewriter, ValueId value) {
  const Node* add = rewriter.SoleProducer(value, "elementwise_add");
  if (add == nullptr || IsPlainBinary(*add)) return add;
  const auto rank = [&](const char* slot) {
    const ValueId operand = add->inputs.Single(slot);
    return operand != kNoValue ? rewriter.graph().values[operand].shape.rank() : 0;
  };
  return HasOnlyInputs(*add, {"X", "Y"}) && rank("X") > 0 && rank("X") == rank("Y") ? add : nullptr;
}

}  // namespace scull::passes
