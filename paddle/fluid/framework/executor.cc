#include "paddle/fluid/framework/executor.h"

#include <algorithm>
#include <utility>

#include "paddle/fluid/platform/allocation_limit.h"

namespace scull {

Executor::Executor(const Plan& plan, const DeviceContext& context)
    : plan_(plan),
      context_(context),
      arena_(context.allocator()),
      values_(plan.initial_values()),
      frame_(values_, arena_, state_),
      results_(plan.main().results().size()) {
  ResetAll();
}

void Executor::Run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profiler* profiler) {
  Guarded([&] {
    Feed(inputs);
    plan_.main().Run(context_, frame_, profiler);
    Fetch();
  });
  std::move(results_.begin(), results_.end(), outputs.begin());
  arena_.Grow();
}

void Executor::RunOnDevice(std::span<const Tensor> inputs, FunctionRef<void(const Frame&)> consume,
                           Profiler* profiler) {
  const Routine& main = plan_.main();
  // So that they are made in the arena. One that is defined already is a parameter.
  for (const ValueId value : main.results()) {
    if (!frame_[Input{value}].defined()) frame_.Release(value);
  }
  Guarded([&] {
    Feed(inputs);
    main.Run(context_, frame_, profiler);
    consume(frame_);
    context_.Synchronize();
  });
  Finish();
  arena_.Grow();
}

std::vector<Tensor> Executor::Queue(std::span<const Tensor> inputs) {
  Guarded([&] {
    for (size_t i = 0; i < inputs.size(); ++i)
      *frame_[Output{plan_.main().arguments()[i]}] = inputs[i];
    plan_.main().Run(context_, frame_);
    TakeResults();
    for (Tensor& result : results_) {
      if (result.allocation().owner() == &arena_) result = result.CopyTo(context_, result.place());
    }
  });
  arena_.Grow();
  return std::exchange(results_, std::vector<Tensor>(results_.size()));
}

void Executor::Guarded(FunctionRef<void()> run) {
  const AllocationLimit limit(state_.limits.tensor_bytes);
  state_.loop_iterations = 0;
  try {
    run();
  } catch (...) {
    ResetAll();
    arena_.ForgetOverflow();
    // Kernels still queued may report faults, which must not be blamed on the next run. The first
    // of those is also the likelier cause, so it takes this error's place.
    context_.Synchronize();
    throw;
  }
}

void Executor::Feed(std::span<const Tensor> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs[i];
    Tensor* value = frame_[Output{plan_.main().arguments()[i]}];
    if (input.place() == context_.place() && input.contiguous()) {
      *value = input;
    } else {
      input.CopyTo(context_, context_.place(), value);
    }
    if (context_.place().is_gpu()) value->set_lod(input.lod().WithDeviceCopy(context_));
  }
}

void Executor::TakeResults() {
  const Routine& main = plan_.main();
  for (size_t i = 0; i < results_.size(); ++i) results_[i] = frame_[Input{main.results()[i]}];
  Finish();
}

void Executor::Fetch() {
  TakeResults();
  // What is on a GPU or in the arena, or shares an input's or a weight's memory, must be copied.
  for (Tensor& result : results_) {
    const Allocation& memory = result.allocation();
    if (memory.owner() != &AlignedAllocator() || !memory.unique() || !result.contiguous()) {
      result = result.CopyTo(context_, Place::Cpu());
    }
  }
  context_.Synchronize();
}

// Lets go of what a run has left in the frame.
void Executor::Finish() {
  plan_.main().Finish(frame_);
  for (const ValueId value : plan_.main().results()) Reset(value);
}

// Its initial value, which if it is blank takes its memory from the context and not the arena. On
// the CPU, an output is then written straight into the memory that the caller gets.
void Executor::Reset(ValueId value) { values_[value] = plan_.initial_values()[value]; }

void Executor::ResetAll() {
  std::fill(results_.begin(), results_.end(), Tensor());
  const Routine& main = plan_.main();
  for (ValueId value = 0; value < std::ssize(values_); ++value) frame_.Release(value);
  for (const ValueId value : main.captures()) Reset(value);
  for (const ValueId value : main.results()) Reset(value);
}

}  // namespace scull
