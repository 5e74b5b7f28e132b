// Internal.
#pragma once

#include "paddle/fluid/framework/graph.h"

namespace scull::io {

// Gives nodes the outputs and attributes that Paddle 2.6 insists on and scull does without, and
// ProgramDesc's form of what only PIR can say. The graph computes the same as before.
void SpellForPaddle(Graph& graph);

}  // namespace scull::io
