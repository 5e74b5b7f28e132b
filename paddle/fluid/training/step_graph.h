// Internal: the graph that takes a batch to its loss and gradients.
#pragma once

#include <string>
#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/training/trainer.h"

namespace scull::training {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// Its arguments are `inputs` and then `parameters`. Its results are:
//
//   the mean loss
//   a tensor with an element for each term of that mean
//   for each trained parameter its gradient, and then, if that is sparse, its rows
//   for each statistic its updated value
struct StepGraph {
  Graph graph;
  std::vector<TensorInfo> inputs;
  // What a step changes, with its first value: the trained parameters, and then the statistics.
  std::vector<NamedTensor> parameters;
  // For each trained parameter.
  std::vector<bool> sparse;
  // The other parameters that the loss depends on. They stay constants of the graph.
  std::vector<NamedTensor> fixed;
};

// GraphBuilder::Find, with a message that lists the outputs.
Var FindOutput(const GraphBuilder& builder, const std::string& name);

StepGraph MakeStepGraph(GraphBuilder builder, const TrainerOptions& options);

}  // namespace scull::training
