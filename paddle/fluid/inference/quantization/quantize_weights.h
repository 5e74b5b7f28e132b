// Internal.
#pragma once

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/inference/quantize.h"

namespace scull {

// Replaces each float32 parameter that some node could take in int8 by its values, its scales and
// a scull_dequantize. The first such node decides which elements share a scale. No pass may have
// run on the graph. Throws if there is nothing to do.
std::vector<QuantizedInfo> QuantizeWeights(Graph& graph, const QuantizeOptions& options);

}  // namespace scull
