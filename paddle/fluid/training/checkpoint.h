// Internal: checkpoint files. docs/training.md gives their bytes.
#pragma once

#include <string>
#include <vector>

#include "paddle/fluid/training/step_graph.h"

namespace scull::training {

struct Progress {
  int64_t steps = 0;
  double learning_rate = 0;
  uint64_t seed = 0;  // with `steps`, the whole random state
  DataPosition position;
};

// What a checkpoint is taken of, and must fit to be loaded.
struct Trainee {
  std::string optimizer;  // see Describe
  uint64_t fixed = 0;     // see ChecksumOf
  std::vector<NamedTensor> tensors;
};

// "momentum mu=0.9 use_nesterov=false": the rule and every option that it uses.
std::string Describe(const math::OptimizerOptions& optimizer);
// Of names and elements on the host, in any order.
uint64_t ChecksumOf(std::span<const NamedTensor> tensors);

void WriteCheckpoint(const std::string& path, const DeviceContext& context, const Trainee& trainee,
                     const Progress& progress);

// `values` are on the host, and have the types and shapes of trainee.tensors.
Progress ReadCheckpoint(const std::string& path, const Trainee& trainee, std::span<Tensor> values);

}  // namespace scull::training
