// Internal.
#pragma once

#include <optional>

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/framework/type_codes.h"

namespace scull::operators {

// The type that the attribute `dtype` names. Nothing if that is absent or -1.
inline std::optional<DataType> DtypeAttribute(const Attributes& attributes) {
  const int code = attributes.Get("dtype", -1);
  const std::optional<DataType> dtype = TypeOfCode(code);
  if (!dtype && code != -1) Fail(ErrorCode::kUnsupported, "the dtype {} is not supported", code);
  return dtype;
}

}  // namespace scull::operators
