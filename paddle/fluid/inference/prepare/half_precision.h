// Internal.
#pragma once

#include <set>
#include <string>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// Makes the operators of half_rules.h work on `half` instead of float32, with their parameters
// converted and with casts where they meet the others. The model's inputs and outputs, and what
// bodies carry, keep their types. It comes after every other pass, and is only for a GPU.
//
// Returns the names of the parameters that do not fit `half`. Their readers stay in float32.
std::set<std::string> UseHalves(Graph& graph, const Registry& registry, DataType half);

}  // namespace scull
