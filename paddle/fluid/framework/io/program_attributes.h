// Internal.
#pragma once

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/framework/io/framework.pb.h"

namespace scull::io {

// An operator's attributes, without Paddle's bookkeeping and those that name blocks or variables.
Attributes ValueAttributes(const proto::Op& op);

}  // namespace scull::io
