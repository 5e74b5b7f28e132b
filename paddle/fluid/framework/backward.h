// Internal: reverse-mode differentiation of a graph.
#pragma once

#include <span>
#include <string>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// The operators that join gradients. Each takes the slot X and gives Out.
struct BackwardOperators {
  // Adds a list of tensors and SelectedRows. The output is of whichever kind its value is.
  std::string sum;
  std::string zeros_like;
};

// Appends the operators that differentiate the outputs named in `seeded`. The graph must not be
// fused.
//
// For each of those the graph gets the input NAME@GRAD, the gradient that flows into it. For each
// floating-point input and parameter it gets the output NAME@GRAD: zeros if no seed reaches it, and
// SelectedRows if all that it receives are. An operator with no gradient is an error only if it
// lies on a path from one of them to a seeded output.
void AppendBackward(Graph& graph, const Registry& registry, std::span<const std::string> seeded,
                    const BackwardOperators& operators);

}  // namespace scull
