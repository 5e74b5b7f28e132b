// Internal.
#pragma once

#include <set>
#include <string>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/inference/model.h"

namespace scull {

// Throws kInvalidArgument if the precision does not go with the other options.
void CheckPrecision(const ModelOptions& options);

// Rewrites a graph as a Model with these options runs it. Returns the names of the parameters that
// stay float32 because they do not fit the precision.
std::set<std::string> Prepare(Graph& graph, const Registry& registry, const ModelOptions& options);

}  // namespace scull
