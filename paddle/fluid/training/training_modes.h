// Internal: the operators that act differently in training and at inference.
#pragma once

#include <set>
#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/training/trainer.h"

namespace scull::training {

// A parameter that a run updates by itself, such as the running mean of a batch norm.
struct Statistic {
  ValueId parameter;
  ValueId updated;
};

void SetInferenceModes(Graph& graph);

// Switches what the options ask for. Nested blocks have no gradient, and keep their inference
// modes. So does a batch norm with a statistic among `frozen`.
std::vector<Statistic> SetTrainingModes(Graph& graph, const TrainerOptions& options,
                                        const std::set<std::string>& frozen);

}  // namespace scull::training
