// Internal: the reverse of program_graph.h, from values that are assigned once to variables.
#pragma once

#include "paddle/fluid/framework/graph.h"

namespace scull::io {

// Afterwards a ValueId stands for a variable, which nodes may overwrite. The only node with a body
// is `while`, whose body has neither arguments nor results, and writes the variables around it.
// Each of the graph's results has the name of its output.
void ToVariables(Graph& graph);

}  // namespace scull::io
