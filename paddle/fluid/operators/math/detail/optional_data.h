// Internal: for arguments that may be absent.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

// The elements of an optional argument, or null if it is absent.
template <typename T, typename OptionalTensor>
auto* DataOrNull(OptionalTensor* tensor) {
  return tensor != nullptr ? tensor->template data<T>() : nullptr;
}

}  // namespace scull::math::detail
