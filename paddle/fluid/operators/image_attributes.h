// Internal: attributes that the operators on images share.
#pragma once

#include <string>
#include <vector>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/math/im2col.h"

namespace scull::operators {

inline math::ImageLayout ReadImageLayout(const OpBuilder& op, const char* name = "data_format") {
  const auto format = op.attributes().Get<std::string>(name, "NCHW");
  if (format == "NHWC" || format == "NDHWC") return math::ImageLayout::kNhwc;
  SCULL_ENFORCE(format == "NCHW" || format == "NCDHW" || format == "AnyLayout",
                "the attribute {} must be NCHW, NHWC, NCDHW or NDHWC, got {}", name, format);
  return math::ImageLayout::kNchw;
}

// A short list of whole numbers, which is empty if the attribute is absent.
inline Shape ReadSizes(const OpBuilder& op, const char* name) {
  return Shape(op.attributes().Get<std::vector<int64_t>>(name, {}));
}

}  // namespace scull::operators
