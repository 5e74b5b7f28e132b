#include "paddle/fluid/training/parameter_set.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/optimizer_step.h"
#include "paddle/fluid/operators/math/global_norm.h"
#include "paddle/fluid/training/on_device.h"

namespace scull::training {
namespace {

math::detail::StepGradient GradientOf(const Entry& entry) {
  if (entry.dense != nullptr) return {*entry.dense};
  return {entry.sparse->value, /*sparse=*/true, entry.sparse->rows.data<int64_t>()};
}

}  // namespace

ParameterSet::ParameterSet(const DeviceContext& context, const StepGraph& step,
                           const math::OptimizerOptions& optimizer)
    : context_(context), optimizer_(optimizer) {
  for (const NamedTensor& first : step.parameters)
    parameters_.push_back({first.name, first.tensor.CopyTo(context, context.place())});
  OnDevice(context, [&]<typename Context>(const Context& device) {
    const math::OptimizerFunctor<Context> functor(optimizer);
    for (size_t i = 0; i < step.sparse.size(); ++i)
      states_.push_back(functor.InitialState(device, parameters_[i].tensor));
  });
  int64_t doubles = 0;
  for (size_t i = 0; i < states_.size(); ++i)
    doubles = std::max(doubles, math::detail::StepWorkspace(optimizer, parameters_[i].tensor));
  workspace_.Resize(context, DataType::kFloat64, {doubles});
}

std::vector<NamedTensor> ParameterSet::WithStates() const {
  std::vector<NamedTensor> tensors = parameters_;
  const std::span<const std::string_view> names = math::OptimizerStateNames(optimizer_);
  for (size_t i = 0; i < states_.size(); ++i) {
    for (size_t j = 0; j < names.size(); ++j)
      tensors.push_back({fmt::format("{}@{}", parameters_[i].name, names[j]), states_[i][j]});
  }
  return tensors;
}

double ParameterSet::Norm(std::span<const Entry> entries) {
  if (entries.empty()) return 0;
  dense_.clear();
  for (const Entry& entry : entries) {
    if (entry.dense != nullptr) dense_.push_back(entry.dense);
    // Its rows are merged already, which the functor would do again.
    if (entry.sparse != nullptr) dense_.push_back(&entry.sparse->value);
  }
  return OnDevice(context_, [&]<typename Context>(const Context& context) {
    return math::GlobalNormFunctor<Context>()(context, {.dense = dense_});
  });
}

double ParameterSet::CheckedNorm(const Outcome& outcome) {
  SCULL_ENFORCE(std::isfinite(outcome.loss), "the loss is not finite ({})",
                std::isnan(outcome.loss) ? "nan" : "inf");
  const std::span<const Entry> entries = outcome.gradients;
  const size_t trained = states_.size();
  const double norm = Norm(entries.first(trained));
  if (std::isfinite(norm) && std::isfinite(Norm(entries.subspan(trained)))) return norm;
  for (size_t i = 0; i < entries.size(); ++i) {
    SCULL_ENFORCE(std::isfinite(Norm(entries.subspan(i, 1))), "the {} of '{}' is not finite",
                  i < trained ? "gradient" : "update", parameters_[i].name);
  }
  Fail(ErrorCode::kInvalidArgument, "the norm of the gradients is not finite");
}

void ParameterSet::Update(const math::OptimizerStep& step, const Outcome& outcome) {
  OnDevice(context_, [&]<typename Context>(const Context& context) {
    for (size_t i = 0; i < parameters_.size(); ++i) {
      const Entry& entry = outcome.gradients[i];
      Tensor* const parameter = &parameters_[i].tensor;
      if (i >= states_.size()) {
        if (!entry.dense->Overlaps(*parameter))
          entry.dense->CopyTo(context, context.place(), parameter);
      } else {
        math::detail::TakeStep(context, optimizer_, step, GradientOf(entry), *parameter, states_[i],
                               workspace_.data<double>());
      }
    }
  });
  context_.Synchronize();
}

}  // namespace scull::training
