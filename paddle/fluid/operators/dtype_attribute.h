// Internal.
#pragma once

#include <optional>

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/framework/type_codes.h"

namespace scull::operators {

// The type that an attribute names. Nothing if that is absent or -1.
inline std::optional<DataType> DtypeAttribute(const Attributes& attributes,
                                              const char* name = "dtype") {
  const int code = attributes.Get(name, -1);
  const std::optional<DataType> dtype = TypeOfCode(code);
  if (!dtype && code != -1) Fail(ErrorCode::kUnsupported, "the {} {} is not supported", name, code);
  return dtype;
}

}  // namespace scull::operators
