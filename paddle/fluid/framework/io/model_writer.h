// Internal: from a Graph to the files of a saved model, which scull and Paddle 2.6 both load.
#pragma once

#include <string>

#include "paddle/fluid/framework/graph.h"

namespace scull {

// Writes model.pdmodel and model.pdiparams into `folder`, atomically: see atomic_save.h. A model
// that the folder already holds is replaced, whatever its layout, and NAME.pdmodel keeps its name.
//
// No pass may have run on the graph. Parameters are on the host, and are stored in their own type.
// Inputs and outputs keep their names; other values do unless two share one.
void WriteModel(const Graph& graph, const std::string& folder);

}  // namespace scull
