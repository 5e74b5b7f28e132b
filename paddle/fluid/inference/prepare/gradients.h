// Internal.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// Differentiates the graph as ModelOptions::differentiate describes, so that all outputs are
// tensors.
void AppendGradients(Graph& graph, const Registry& registry, std::span<const std::string> outputs,
                     bool sparse);

// A gradient as tensors. A sparse one has the ascending `rows` that `values` belong to.
struct GradientTensors {
  ValueId values = kNoValue;
  ValueId rows = kNoValue;
};

// Appends the gradients of `loss`, which is the result of a `mean`. A source that none reaches gets
// no values.
std::vector<GradientTensors> AppendLossGradients(Graph& graph, const Registry& registry,
                                                 ValueId loss, const std::vector<ValueId>& sources);

}  // namespace scull
