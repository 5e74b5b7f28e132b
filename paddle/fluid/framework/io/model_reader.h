// Internal: from a saved model's files to a Graph.
#pragma once

#include <string>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/limits.h"

namespace scull {

// `path` is a folder, a program file, or the NAME of NAME.pdmodel or NAME.json.
//
// Every value is an argument of a block, a parameter or a node's output, with two exceptions that
// start empty: a tensor array, and a carried variable that has no value before its node.
Graph ReadModel(const std::string& path, const Limits& limits = {});

}  // namespace scull
