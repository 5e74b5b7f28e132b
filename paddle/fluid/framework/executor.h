// Internal.
#pragma once

#include <span>
#include <vector>

#include "paddle/fluid/framework/plan.h"
#include "paddle/fluid/framework/run_state.h"
#include "paddle/fluid/platform/arena_allocator.h"
#include "paddle/fluid/platform/profiler.h"

namespace scull {

// Runs a plan, one call at a time, and owns the memory for that.
//
// Every intermediate value lives in one arena. It takes its place there when its operator shapes
// it, and gives it up after the last step that reads it. So shapes may depend on the data, and a
// new shape needs no planning. The arena grows to the widest layout that any run has needed.
class Executor {
 public:
  // Both must outlive the executor.
  Executor(const Plan& plan, const DeviceContext& context);

  // `inputs` are on the host or the device. `outputs` get memory of their own on the host, and are
  // left alone if the run fails.
  void Run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profiler* profiler = nullptr);
  // The same, but the results stay on the device, where `consume` finds them in the frame. It may
  // change their elements, and must keep no copy of them.
  void RunOnDevice(std::span<const Tensor> inputs, FunctionRef<void(const Frame&)> consume,
                   Profiler* profiler = nullptr);
  // Only queues the run, whose inputs must be contiguous and on the device. The results stay where
  // they are made, but outside the arena.
  std::vector<Tensor> Queue(std::span<const Tensor> inputs);

  RunState& state() { return state_; }
  size_t arena_bytes() const { return arena_.capacity(); }

 private:
  void Guarded(FunctionRef<void()> run);
  void Feed(std::span<const Tensor> inputs);
  void TakeResults();
  void Fetch();
  void Finish();
  void Reset(ValueId value);
  void ResetAll();

  const Plan& plan_;
  const DeviceContext& context_;
  ArenaAllocator arena_;
  std::vector<Variable> values_;
  RunState state_;
  Frame frame_;
  std::vector<Tensor> results_;
};

}  // namespace scull
