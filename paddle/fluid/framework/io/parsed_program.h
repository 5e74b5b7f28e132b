// Internal: what a program file of either format is read into.
#pragma once

#include <vector>

#include "paddle/fluid/framework/graph.h"

namespace scull::io {

struct ProgramGraph {
  Graph graph;
  // The values whose constants are still to be read, in the order of a combined weights file.
  std::vector<ValueId> parameters;
};

}  // namespace scull::io
