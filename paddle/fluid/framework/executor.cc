#include "paddle/fluid/framework/executor.h"

#include <algorithm>

namespace scull {
namespace {

// A GPU reports bad data only at the next wait, so its kernels must know whose they are.
void LabelFaults([[maybe_unused]] const DeviceContext& context,
                 [[maybe_unused]] const char* label) {
#if SCULL_WITH_GPU
  if (context.place().is_gpu()) static_cast<const GpuContext&>(context).set_fault_label(label);
#endif
}

}  // namespace

Executor::Executor(const Plan& plan, const DeviceContext& context)
    : plan_(plan),
      context_(context),
      arena_(context.allocator()),
      values_(plan.value_count(), Tensor(arena_)),
      results_(plan.outputs().size()) {
  ResetEnds();
}

void Executor::Run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profiler* profiler) {
  try {
    Feed(inputs);
    for (const Plan::Step& step : plan_.steps()) RunStep(step, profiler);
    Fetch();
  } catch (...) {
    for (const Plan::Step& step : plan_.steps()) {
      for (const ValueId value : step.releases) values_[value] = Tensor(arena_);
    }
    ResetEnds();
    std::fill(results_.begin(), results_.end(), Tensor());
    arena_.ForgetOverflow();
    // Kernels still queued may report faults, which must not be blamed on the next run. The first
    // of those is also the likelier cause, so it takes this error's place.
    context_.Synchronize();
    throw;
  }
  std::move(results_.begin(), results_.end(), outputs.begin());
  arena_.Grow();
}

void Executor::Feed(std::span<const Tensor> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs[i];
    Tensor& value = values_[plan_.inputs()[i]];
    if (input.place() == context_.place() && input.contiguous()) {
      value = input;
    } else {
      input.CopyTo(context_, context_.place(), &value);
    }
    if (context_.place().is_gpu()) value.set_lod(input.lod().WithDeviceCopy(context_));
  }
}

void Executor::RunStep(const Plan::Step& step, Profiler* profiler) {
  const auto start = profiler != nullptr ? Profiler::Clock::now() : Profiler::Clock::time_point();
  LabelFaults(context_, step.description.c_str());
  try {
    step.op->Run(context_, Frame(values_));
  } catch (const Error& error) {
    RethrowFrom(step, error);
  }
  for (const ValueId value : step.releases) values_[value] = Tensor(arena_);
  if (profiler != nullptr) {
    context_.Synchronize();
    profiler->Record(step.description, start);
  }
}

void Executor::Fetch() {
  for (size_t i = 0; i < results_.size(); ++i) results_[i] = values_[plan_.outputs()[i]];
  ResetEnds();
  // What is on a GPU or in the arena, or shares an input's or a weight's memory, must be copied.
  for (Tensor& result : results_) {
    const Allocation& memory = result.allocation();
    if (memory.owner() != &AlignedAllocator() || !memory.unique() || !result.contiguous()) {
      result = result.CopyTo(context_, Place::Cpu());
    }
  }
  context_.Synchronize();
}

// The inputs and outputs, which may outlive every step.
void Executor::ResetEnds() {
  for (const ValueId value : plan_.inputs()) values_[value] = Tensor(arena_);
  // On the CPU, an output is written straight into the memory that the caller gets.
  const Tensor blank = context_.place().is_cpu() ? Tensor() : Tensor(arena_);
  for (const ValueId value : plan_.outputs()) values_[value] = blank;
  for (const Plan::Constant& constant : plan_.constants()) {
    if (!values_[constant.id].defined()) values_[constant.id] = constant.value;
  }
}

}  // namespace scull
