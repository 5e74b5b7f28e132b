// Internal: turns a Graph into a ProgramDesc.
#pragma once

#include <map>
#include <string>

#include "paddle/fluid/framework/graph.h"

namespace scull::io {

struct SerializedProgram {
  std::string bytes;
  // Those that it reads, in the order of the weights file.
  std::map<std::string, Tensor> parameters;
};

SerializedProgram Serialize(Graph graph);

}  // namespace scull::io
