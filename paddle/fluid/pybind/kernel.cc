#include "paddle/fluid/pybind/kernel.h"

#include "paddle/fluid/framework/run_state.h"
#include "paddle/fluid/operators/builtin_operators.h"

namespace scull::python {
namespace {

// Where Paddle's releases differ, operators behave as in this one.
constexpr int64_t kPaddleVersion = 3'000'000;

void Append(Graph& graph, Slots& slots, const std::string& slot, const Tensor& constant = {}) {
  std::vector<ValueId> values(slots[slot].begin(), slots[slot].end());
  values.push_back(graph.Add({.name = slot, .constant = constant}));
  slots.Set(slot, values);
}

}  // namespace

Kernel::Kernel(const DeviceContext& context, KernelSpec spec)
    : place_(context.place()),
      input_count_(spec.inputs.size()),
      output_count_(spec.outputs.size()),
      graph_{.version = kPaddleVersion},
      node_{.type = spec.type, .source_type = spec.type, .attributes = std::move(spec.attributes)},
      functor_(FunctorTable::Get().Find(spec.type)) {
  for (const std::string& slot : spec.inputs) Append(graph_, node_.inputs, slot);
  for (const std::string& slot : spec.outputs) Append(graph_, node_.outputs, slot);
  for (const auto& [slot, constant] : spec.constants) {
    Append(graph_, node_.inputs, slot, constant.CopyTo(context, Place::Cpu()));
  }
  if (functor_ != nullptr) return;

  const Registry& registry = operators::BuiltinOperators();
  if (!registry.Has(node_.type)) {
    Fail(ErrorCode::kUnsupported, "this build of scull lacks the operator {}", node_.type);
  }
  const std::vector<bool> used(graph_.values.size(), true);
  const BuildScope scope = {graph_, registry, context, used};
  try {
    OpBuilder builder(scope, node_);
    operator_ = registry.Create(context, builder);
    for (const ValueId value : builder.Finish()) {
      SCULL_ENFORCE(!graph_.values[value].constant.defined(), "{} cannot be a constant",
                    graph_.values[value].name);
    }
  } catch (const Error& error) {
    Rethrow(error);
  }
}

std::vector<Tensor> Kernel::Run(const DeviceContext& context,
                                std::span<const Tensor> inputs) const {
  SCULL_ENFORCE(inputs.size() == input_count_, "{} takes {} inputs, got {}", node_.type,
                input_count_, inputs.size());
  std::vector<Variable> values(input_count_ + output_count_);
  const RunState state;
  const Frame frame(values, context.allocator(), state);
  std::vector<Tensor> outputs(output_count_);
  try {
    for (size_t i = 0; i < input_count_; ++i) {
      const Tensor& input = inputs[i];
      const bool usable = input.place() == place_ && input.contiguous();
      values[i] = usable ? input : input.CopyTo(context, place_);
    }
    if (functor_ != nullptr) {
      functor_(context, Call(node_, frame));
    } else {
      operator_->Run(context, frame);
    }
    for (size_t i = 0; i < output_count_; ++i) {
      // An operator may give a view of its input.
      const Tensor& output = std::get<Tensor>(values[input_count_ + i]);
      const bool owned = output.allocation().data() != nullptr && output.contiguous();
      outputs[i] = owned || !output.defined() ? output : output.CopyTo(context, place_);
    }
    context.Synchronize();
  } catch (const Error& error) {
    context.Synchronize();  // kernels still queued read the caller's memory
    Rethrow(error);
  }
  return outputs;
}

const Gradient* Kernel::GradientOf(std::string_view type) {
  const Gradient* const own = FunctorTable::Get().GradientOf(type);
  return own != nullptr ? own : operators::BuiltinOperators().GradientOf(type);
}

void Kernel::Rethrow(const Error& error) const {
  const std::string_view message = error.what();
  if (message.starts_with(node_.type + ": ")) Fail(error.code(), "{}", message);
  Fail(error.code(), "{}: {}", node_.type, message);
}

}  // namespace scull::python
