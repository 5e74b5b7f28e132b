// Internal.
#pragma once

#include <string>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/math/pooling.h"

namespace scull::operators {

inline math::WindowReduction ReadPoolingType(const OpBuilder& op) {
  const auto type = op.attributes().Get<std::string>("pooling_type");
  SCULL_ENFORCE(type == "max" || type == "avg",
                "the attribute pooling_type must be max or avg, got {}", type);
  return type == "max" ? math::WindowReduction::kMax : math::WindowReduction::kAverage;
}

}  // namespace scull::operators
