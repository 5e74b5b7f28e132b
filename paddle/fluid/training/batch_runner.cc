#include "paddle/fluid/training/batch_runner.h"

#include <algorithm>

#include "paddle/fluid/operators/builtin_operators.h"

namespace scull::training {
namespace {

// A view that does not keep the arena's memory in use.
Tensor Borrowed(Tensor tensor) {
  return Tensor::Borrow(tensor.raw_data(), tensor.dtype(), tensor.shape(), tensor.place());
}

}  // namespace

BatchRunner::BatchRunner(const DeviceContext& context, const StepGraph& step,
                         std::span<const NamedTensor> parameters,
                         std::span<const TensorInfo> tolerated, const Limits& limits)
    : context_(context),
      signature_(step.inputs, tolerated),
      plan_(step.graph, operators::BuiltinOperators(), context),
      executor_(plan_, context),
      arguments_(step.inputs.size()),
      slots_(parameters.size()),
      entries_(parameters.size()) {
  executor_.state().limits = limits;
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments_.push_back(parameters[i].tensor);
    if (i < step.sparse.size() && step.sparse[i]) {
      entries_[i].sparse = &slots_[i].sparse;
    } else {
      entries_[i].dense = &slots_[i].dense;
    }
  }
}

void BatchRunner::Run(const TensorMap& batch, Generator& generator, Profiler* profiler,
                      FunctionRef<void(const Outcome&)> consume) {
  struct Fed {
    std::span<Tensor> tensors;
    ~Fed() { std::fill(tensors.begin(), tensors.end(), Tensor()); }
  } const fed = {std::span(arguments_).first(inputs().size())};
  signature_.Order(batch, fed.tensors);
  signature_.CheckDefined(fed.tensors);

  executor_.state().generator = &generator;
  bool ran = false;
  const auto finish = [&](const Frame& frame) {
    const Outcome outcome = Read(frame);
    ran = true;
    consume(outcome);
  };
  try {
    executor_.RunOnDevice(arguments_, finish, profiler);
  } catch (const Error& error) {
    if (ran || error.code() != ErrorCode::kInvalidArgument) throw;
    Fail(error.code(), "{}{}", error.what(), signature_.Differences(fed.tensors));
  }
}

Outcome BatchRunner::Read(const Frame& frame) {
  auto result = plan_.main().results().begin();
  const auto next = [&]() -> const Tensor& { return frame[Input{*result++}]; };

  next().CopyTo(context_, Place::Cpu(), &loss_);
  context_.Synchronize();  // a GPU reports bad data only now
  Outcome outcome = {.weight = static_cast<double>(next().numel()), .gradients = entries_};
  VisitFloat(loss_.dtype(), [&]<typename T>() { outcome.loss = *loss_.data<T>(); });

  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    const Shape& shape = arguments_[inputs().size() + i].shape();
    const Tensor* values = &next();
    if (!values->contiguous()) {
      values->CopyTo(context_, context_.place(), &slot.packed);
      values = &slot.packed;
    }
    if (entries_[i].sparse != nullptr) {
      slot.sparse = {.height = shape[0], .rows = Borrowed(next()), .value = Borrowed(*values)};
    } else {
      slot.dense = Borrowed(values->Reshape(shape));
    }
  }
  return outcome;
}

}  // namespace scull::training
