// Internal: how much a node computes and moves, for a profiler.
#pragma once

#include <functional>
#include <vector>

#include "paddle/fluid/framework/frame.h"
#include "paddle/fluid/platform/profiler.h"

namespace scull {

// Keeps what it needs of a node, since the graph does not outlive the making of a plan.
class WorkMeter {
 public:
  // The node's operator must have accepted it.
  WorkMeter(const Graph& graph, const Node& node);

  // Call it after the node has run, and before its values are released. It leaves the type empty.
  Profiler::Work Measure(const Frame& frame) const;

 private:
  // Empty but for convolutions, products and recurrent cells.
  std::function<double(const Frame&)> multiply_adds_;
  std::vector<Input> inputs_;
  std::vector<double> parameter_bytes_;
  std::vector<Input> outputs_;
  bool picks_;  // whether it reads only as much of an input as it writes
};

}  // namespace scull
