// Internal.
#pragma once

#include <span>
#include <string>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// Differentiates the graph as ModelOptions::differentiate describes, so that all outputs are
// tensors.
void AppendGradients(Graph& graph, const Registry& registry, std::span<const std::string> outputs,
                     bool sparse);

}  // namespace scull
