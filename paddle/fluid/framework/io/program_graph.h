// Internal: turns a program, whose operators overwrite named variables, into a Graph.
#pragma once

#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/io/framework.pb.h"

namespace scull::io {

struct ProgramGraph {
  Graph graph;
  // The values whose constants are still to be read, in the order of a combined weights file.
  std::vector<ValueId> parameters;
};

ProgramGraph ToGraph(const proto::Program& program);

}  // namespace scull::io
