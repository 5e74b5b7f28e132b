// Internal: learns what an operator gives by running it, since operators have no separate shape
// rule.
#pragma once

#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/inference/model.h"

namespace scull {

// Throws what making a plan of `node`, whose values are those of `graph`, would throw.
void CheckNode(const Graph& graph, const Node& node);

// The unnamed types of `results`, which are outputs of `node`. It runs on made-up inputs of several
// sizes, and a dimension that changes between them is -1. If none suits it, its complaint is
// thrown.
std::vector<TensorInfo> ProbeTypes(const Graph& graph, const Node& node,
                                   const std::vector<ValueId>& results);

}  // namespace scull
