// Internal.
#pragma once

#include <vector>

#include "paddle/fluid/framework/executor.h"
#include "paddle/fluid/inference/run/signature.h"
#include "paddle/fluid/training/outcome.h"
#include "paddle/fluid/training/step_graph.h"

namespace scull::training {

// Runs a StepGraph, forward and backward.
class BatchRunner {
 public:
  // `parameters` are those of the step, on the device. They are shared, so each run sees their
  // current elements. A batch may also hold the `tolerated` inputs.
  BatchRunner(const DeviceContext& context, const StepGraph& step,
              std::span<const NamedTensor> parameters, std::span<const TensorInfo> tolerated,
              const Limits& limits);

  const std::vector<TensorInfo>& inputs() const { return signature_.inputs(); }

  // The outcome lies in the executor's arena, and lasts only while `consume` runs.
  void Run(const TensorMap& batch, Generator& generator, Profiler* profiler,
           FunctionRef<void(const Outcome&)> consume);

 private:
  // Where an entry points.
  struct Slot {
    Tensor dense;
    SelectedRows sparse;
    Tensor packed;  // a copy of a result whose rows are strided
  };

  Outcome Read(const Frame& frame);

  const DeviceContext& context_;
  const Signature signature_;
  const Plan plan_;
  Executor executor_;
  std::vector<Tensor> arguments_;
  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
  Tensor loss_;  // on the host
};

}  // namespace scull::training
