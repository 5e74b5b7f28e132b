#include "paddle/fluid/platform/enforce.h"

#include "paddle/fluid/platform/printable.h"

namespace scull::detail {

void Throw(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, Printable(fmt::vformat(format, arguments)));
}

}  // namespace scull::detail
