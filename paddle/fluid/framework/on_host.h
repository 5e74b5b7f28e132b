// Internal: nodes that a GPU plan runs with a CPU context.
//
// Such a node's outputs are tensors in host memory, and so are the parameters that it reads. Who
// marks it sees to it that no kernel gets either of them.
#pragma once

#include "paddle/fluid/framework/graph.h"

namespace scull {

inline constexpr std::string_view kOnHostAttribute = "@on_host";

inline bool IsOnHost(const Node& node) { return node.attributes.Has(kOnHostAttribute); }

}  // namespace scull
