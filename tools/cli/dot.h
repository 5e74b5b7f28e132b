// For scull inspect --dot.
#pragma once

#include <string>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/registry.h"

namespace scull::cli {

// The graph in Graphviz's language. Operators that `registry` lacks are red.
std::string ToDot(const Graph& graph, const Registry& registry);

}  // namespace scull::cli
