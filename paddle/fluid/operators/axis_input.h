// Internal.
#pragma once

#include <utility>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {

// The attribute `axis`, or the input in `slot` that overrides it.
class AxisInput {
 public:
  AxisInput(OpBuilder& op, const char* slot)
      : slot_(slot),
        tensor_(op.OptionalIn(slot)),
        attribute_(op.attributes().Get<int>("axis", 0)) {}

  int Get(const DeviceContext& context, const Frame& frame) const {
    if (frame[tensor_] == nullptr) return attribute_;
    const auto axis = ScalarInput<int64_t, int32_t, int64_t>(context, slot_, *frame[tensor_]);
    SCULL_ENFORCE(std::in_range<int>(axis), "{} must name an axis, got {}", slot_, axis);
    return static_cast<int>(axis);
  }

 private:
  const char* slot_;
  OptionalInput tensor_;
  int attribute_;
};

}  // namespace scull::operators
