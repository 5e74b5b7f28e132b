// Internal: from a saved model's files to a Graph.
#pragma once

#include <string>

#include "paddle/fluid/framework/graph.h"

namespace scull {

// A node with bodies takes the outer variables that they write in this input slot, and gives their
// last values in the output slot of the same name. Each body's arguments and results match them.
inline constexpr std::string_view kCarriedSlot = "@carried";

// A node that writes into a tensor array takes the array as it was before in this input slot.
inline constexpr std::string_view kPreviousSlot = "@previous";

// `path` is a folder, a program file, or the prefix of NAME.pdmodel and NAME.pdiparams.
//
// Every value is an argument of a block, a parameter or a node's output, with two exceptions that
// start empty: a tensor array, and a carried variable that has no value before its node.
Graph ReadModel(const std::string& path);

}  // namespace scull
