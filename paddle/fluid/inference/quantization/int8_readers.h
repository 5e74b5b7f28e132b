// Internal: which operators take which parameters in int8.
#pragma once

#include <optional>

#include "paddle/fluid/operators/quantized_parameter.h"

namespace scull {

// How one of a node's inputs must be scaled for the node to take it in int8. Nothing if it is no
// parameter, or the node takes only floats there. A matmul has to become an fc first.
std::optional<operators::Scaling> Int8ScalingOf(const Graph& graph, const Node& node,
                                                const Slots::Slot& slot, size_t index);

// How many of its inputs a node has in int8, once the passes have run.
int CountInt8Inputs(const Graph& graph, const Node& node);

inline bool IsMatmul(const Node& node) { return node.type == "matmul" || node.type == "matmul_v2"; }

}  // namespace scull
