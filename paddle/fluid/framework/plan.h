// Internal.
#pragma once

#include <vector>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// A graph made ready for one device: its operators built and its weights packed. It is immutable,
// so all runs share it, and it does not refer to the graph.
class Plan {
 public:
  // Throws kUnsupported, and lists them all, if the registry lacks any of the graph's operators.
  Plan(const Graph& graph, const Registry& registry, const DeviceContext& context);

  const Routine& main() const { return main_; }
  // What each value is before a run: blank, or a parameter on the device. Parameters that operators
  // have packed, and that nothing else reads, are not kept.
  const std::vector<Variable>& initial_values() const { return initial_values_; }

 private:
  Routine main_;
  std::vector<Variable> initial_values_;
};

}  // namespace scull
