#include "paddle/fluid/platform/enforce.h"

namespace scull::detail {

void Throw(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, fmt::vformat(format, arguments));
}

}  // namespace scull::detail
