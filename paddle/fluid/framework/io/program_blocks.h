// Internal: how the blocks of a program nest.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/io/framework.pb.h"
#include "paddle/fluid/framework/limits.h"

namespace scull::io {

// The indices of the blocks that an operator runs.
std::vector<int> BodiesOf(const proto::Op& op);

// Throws unless the blocks that the first one reaches form a tree, and a shallow one. Code that
// recurses into bodies relies on that.
void CheckNesting(const proto::Program& program, const Limits& limits);

// The variables around an operator that its bodies write, at any depth.
std::set<std::string_view> OuterWrites(const proto::Program& program, const proto::Op& op);

}  // namespace scull::io
