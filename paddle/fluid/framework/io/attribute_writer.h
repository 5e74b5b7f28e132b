// Internal.
#pragma once

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/framework/io/framework.pb.h"

namespace scull::io {

// Adds them to `op`, whose type is set, each in the width that Paddle 2.6 declares for it. Reals
// are rounded to float32 unless `exact`.
void WriteAttributes(const Attributes& attributes, bool exact, proto::Op& op);

// One that is yet to get its value.
proto::Attribute& AddAttribute(proto::Op& op, const std::string& name, proto::Attribute::Type type);

}  // namespace scull::io
