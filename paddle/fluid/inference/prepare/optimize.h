// Internal.
#pragma once

#include <set>
#include <span>
#include <string>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/registry.h"

namespace scull {

// Runs every pass but the `disabled` ones, which are named as their files in passes/ are. Results
// agree, to rounding, whichever run. A pass makes only operators that `registry` has, and leaves no
// node that the outputs do not depend on. The graph is then fit only for a plan on `device`.
void Optimize(Graph& graph, const Registry& registry, std::span<const std::string> disabled = {},
              Place device = Place::Cpu());

// The operators that a registry must have to run `graph` both as it is and as Optimize would leave
// it with this `registry`. That includes those which one pass makes and a later one fuses away.
std::set<std::string> OperatorsNeeded(Graph graph, const Registry& registry,
                                      std::span<const std::string> disabled, Place device);

}  // namespace scull
