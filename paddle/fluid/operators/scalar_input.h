// Internal: inputs such as AxisTensor, which override the attribute of the same meaning.
#pragma once

#include "paddle/fluid/framework/argument_check.h"

namespace scull::operators {

// The one element of `tensor`, whose type is among Types. From a GPU, that waits for the device.
template <typename Result, typename... Types>
Result ScalarInput(const DeviceContext& context, const char* slot, const Tensor& tensor) {
  SCULL_ENFORCE(tensor.numel() == 1 && ((tensor.dtype() == kDataTypeOf<Types>) || ...),
                "{} must be one {} number, got {}", slot,
                std::is_integral_v<Result> ? "whole" : "real", tensor);
  Scratch scratch(context);
  Result value = 0;
  VisitType<Types...>(tensor.dtype(), [&]<typename T>() {
    value = static_cast<Result>(HostValues<T>(context, tensor, scratch)[0]);
  });
  return value;
}

}  // namespace scull::operators
