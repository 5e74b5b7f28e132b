// Internal.
#pragma once

#include <cstdint>
#include <string_view>

#include "paddle/fluid/platform/enforce.h"

namespace scull {

// Reports that `what` has gone past the member `name` of scull::Limits, and how to raise that.
[[noreturn]] inline void FailAtLimit(ErrorCode code, std::string_view what, std::string_view name,
                                     int64_t limit) {
  Fail(code,
       "{0}, which is past the limit {1} of {2} (to raise it, use --limits={1}=N, or the option "
       "`limits` in Python or C++)",
       what, name, limit);
}

}  // namespace scull
