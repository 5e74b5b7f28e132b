// Internal: reverse-mode differentiation of a graph.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// The operators that join gradients. Each takes the slot X and gives Out.
struct BackwardOperators {
  // Adds a list of tensors and SelectedRows. The output is of whichever kind its value is.
  std::string sum;
  std::string zeros_like;
};

// Appends the operators that differentiate the outputs named in `seeded`. Most fused operators
// have no gradient, so this comes before the passes.
//
// For each of those the graph gets the input NAME@GRAD, the gradient that flows into it. For each
// floating-point input and parameter it gets the output NAME@GRAD: zeros if no seed reaches it, and
// SelectedRows if all that it receives are. An operator with no gradient is an error only if it
// lies on a path from one of them to a seeded output.
void AppendBackward(Graph& graph, const Registry& registry, std::span<const std::string> seeded,
                    const BackwardOperators& operators);

// The same for one value, into which `seed` flows, and for these sources alone. It adds no input or
// output, but returns the gradient of each source, or kNoValue if none reaches it.
std::vector<ValueId> AppendBackward(Graph& graph, const Registry& registry, ValueId of,
                                    ValueId seed, const std::vector<ValueId>& sources,
                                    const BackwardOperators& operators);

}  // namespace scull
