#pragma once

#include <string>

#include "paddle/fluid/platform/function_ref.h"

namespace scull::cli {

// Has `write` fill a temporary file beside `path`, and then renames it, so that `path` appears
// whole or not at all. `write` gives the reason for a failure as an Error.
void WriteWhole(const std::string& path, FunctionRef<void(const std::string& temporary)> write);

}  // namespace scull::cli
