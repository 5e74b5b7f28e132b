// Internal.
#pragma once

#include <vector>

#include "paddle/fluid/training/outcome.h"
#include "paddle/fluid/training/step_graph.h"

namespace scull::training {

// The tensors that training changes, on the device: parameters, statistics and the optimiser's
// state. They never move.
class ParameterSet {
 public:
  ParameterSet(const DeviceContext& context, const StepGraph& step,
               const math::OptimizerOptions& optimizer);

  // In the order of StepGraph::parameters.
  std::span<const NamedTensor> parameters() const { return parameters_; }
  // Those, and then each state as PARAMETER@STATE. They share this set's memory.
  std::vector<NamedTensor> WithStates() const;

  // The norm of all gradients. Throws, and names the culprit, if anything in it is not finite.
  double CheckedNorm(const Outcome& outcome);
  // Takes no memory, so it cannot run out with some parameters changed.
  void Update(const math::OptimizerStep& step, const Outcome& outcome);

 private:
  double Norm(std::span<const Entry> entries);

  const DeviceContext& context_;
  const math::OptimizerOptions optimizer_;
  std::vector<NamedTensor> parameters_;
  std::vector<std::vector<Tensor>> states_;  // one list for each trained parameter
  std::vector<const Tensor*> dense_;         // Norm's argument, kept for its memory
  Tensor workspace_;
};

}  // namespace scull::training
