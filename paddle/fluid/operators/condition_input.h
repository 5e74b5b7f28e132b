// Internal: the tensor that steers a loop or a branch.
#pragma once

#include "paddle/fluid/framework/argument_check.h"

namespace scull::operators {

// From a GPU, this waits for the device.
inline bool IsTrue(const DeviceContext& context, const char* op, const Tensor& condition) {
  ArgumentCheck(context, op).Input("Condition", condition).Type(DataType::kBool).Numel(1);
  Scratch scratch(context);
  return HostValues<bool>(context, condition, scratch)[0];
}

}  // namespace scull::operators
