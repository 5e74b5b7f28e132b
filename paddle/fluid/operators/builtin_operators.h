// Internal.
#pragma once

#include "paddle/fluid/framework/registry.h"

namespace scull::operators {

// The operators of this build: all of them, or those that SCULL_OPS selects. The build generates
// the definition.
const Registry& BuiltinOperators();

}  // namespace scull::operators
