#include "paddle/fluid/operators/math/optimizer.h"

#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/global_norm.h"
#include "paddle/fluid/operators/math/detail/merged_rows.h"
#include "paddle/fluid/operators/math/detail/optimizer.h"
#include "paddle/fluid/operators/math/detail/optimizer_step.h"

namespace scull::math {
namespace {

using detail::Formula;
using detail::OptimizerPass;

Formula FormulaOf(const OptimizerOptions& options) {
  // In the order of OptimizerRule.
  constexpr Formula kFormulas[] = {Formula::kSgd,          Formula::kMomentum, Formula::kAdam,
                                   Formula::kAdagrad,      Formula::kRmsprop,  Formula::kFtrl,
                                   Formula::kLambDirection};
  const Formula formula = kFormulas[static_cast<int>(options.rule)];
  return formula == Formula::kRmsprop && options.centered ? Formula::kCenteredRmsprop : formula;
}

// Whether the rows that a sparse gradient lacks stay as they are.
bool IsLazy(const OptimizerOptions& options) {
  return options.rule == OptimizerRule::kSgd || options.rule == OptimizerRule::kAdagrad ||
         options.rule == OptimizerRule::kFtrl ||
         (options.rule == OptimizerRule::kAdam && options.lazy_mode);
}

template <typename T>
detail::Coefficients<T> CoefficientsOf(const OptimizerOptions& options, const OptimizerStep& step) {
  const bool adam = options.rule == OptimizerRule::kAdam;
  const bool rmsprop = options.rule == OptimizerRule::kRmsprop;
  const auto t = static_cast<double>(step.number);
  const double correction =
      adam ? std::sqrt(1 - std::pow(options.beta2, t)) / (1 - std::pow(options.beta1, t)) : 1;
  const auto round = [](double value) { return static_cast<T>(value); };
  const auto blend = [&](double decay) { return detail::Blend<T>{round(decay), round(1 - decay)}; };
  return {.gradient_scale = round(step.gradient_scale),
          .rate = round(step.learning_rate * correction),
          .momentum = round(rmsprop ? options.momentum : options.mu.value_or(0)),
          .nesterov = options.use_nesterov,
          .mean = blend(rmsprop ? options.decay : options.beta1),
          .square = blend(rmsprop ? options.decay : options.beta2),
          .epsilon = round(OptimizerEpsilon(options)),
          .l1 = round(options.l1),
          .l2 = round(options.l2),
          .power = round(-options.lr_power),
          .weight_decay = round(options.weight_decay)};
}

// Declares what a step writes, after its gradient.
void CheckUpdated(ArgumentCheck& check, const OptimizerOptions& options, const Tensor& gradient,
                  const Tensor* parameter, std::span<const Tensor> state) {
  const std::string_view rule = NameOf(options.rule);
  const size_t states = OptimizerStateNames(options).size();
  SCULL_ENFORCE(parameter != nullptr, "{}: the parameter is a null pointer", rule);
  SCULL_ENFORCE(state.size() == states, "{}: expected {} state tensor(s), got {}", rule, states,
                state.size());
  check.Input("the parameter", parameter)
      .Float()
      .Must(!parameter->Overlaps(gradient), "not overlap the gradient");
  for (size_t i = 0; i < states; ++i) {
    bool apart = !state[i].Overlaps(gradient) && !state[i].Overlaps(*parameter);
    for (const Tensor& other : state.first(i)) apart = apart && !state[i].Overlaps(other);
    check.Input("a state", state[i]).Like(*parameter).Must(apart, "not overlap another argument");
  }
}

int64_t DoublesOf(const Tensor& x) { return CeilDiv(x.bytes(), sizeof(double)); }

// Finds r, then the two norms, and then descends along r. The device never waits for the host.
template <typename T, typename Context>
void RunLamb(const Context& context, OptimizerPass<T> pass, const Tensor& parameter,
             double* workspace) {
  T* const direction = pass.arrays.states[2] = reinterpret_cast<T*>(workspace);
  double* const norms = workspace + DoublesOf(parameter);
  double* const pieces = norms + 2;
  detail::RunPass(context, pass);

  const Tensor measured[] = {parameter,
                             Tensor::Borrow(direction, parameter.shape(), context.place())};
  for (int i = 0; i < 2; ++i) {
    detail::SumSquares(context, measured[i], pieces);
    detail::TotalOfPieces(context, pieces, detail::PiecesOfSquares(parameter), norms + i);
  }

  detail::RunPass<T>(context,
                     {.formula = Formula::kSgd,
                      .coefficients = {.gradient_scale = 1, .rate = pass.coefficients.rate},
                      .arrays = {pass.arrays.parameter},
                      .height = 1,
                      .width = parameter.numel(),
                      .gradient = direction,
                      .squared_norms = norms});
}

}  // namespace

int64_t detail::StepWorkspace(const OptimizerOptions& options, const Tensor& parameter) {
  if (options.rule != OptimizerRule::kLamb) return 0;
  return DoublesOf(parameter) + 2 + PiecesOfSquares(parameter);
}

template <typename Context>
void detail::TakeStep(const Context& context, const OptimizerOptions& options,
                      const OptimizerStep& step, const StepGradient& gradient, Tensor& parameter,
                      std::span<Tensor> state, double* workspace) {
  if (parameter.numel() == 0) return;
  VisitFloat(parameter.dtype(), [&]<typename T>() {
    OptimizerPass<T> pass = {};
    pass.formula = FormulaOf(options);
    pass.coefficients = CoefficientsOf<T>(options, step);
    pass.arrays.parameter = parameter.data<T>();
    for (size_t i = 0; i < state.size(); ++i) pass.arrays.states[i] = state[i].data<T>();
    pass.height = gradient.sparse ? parameter.dim(0) : 1;
    pass.width = parameter.numel() / pass.height;
    pass.gradient = gradient.value.data<T>();
    pass.sparse = gradient.sparse;
    pass.rows = gradient.rows;
    pass.row_count = gradient.value.rows();
    pass.lazy = gradient.sparse && IsLazy(options);
    if (options.rule == OptimizerRule::kLamb) return RunLamb(context, pass, parameter, workspace);
    RunPass(context, pass);
  });
}

template <typename Context>
OptimizerFunctor<Context>::OptimizerFunctor(const OptimizerOptions& options) : options_(options) {
  CheckOptimizerOptions(options);
}

template <typename Context>
std::vector<Tensor> OptimizerFunctor<Context>::InitialState(const Context& context,
                                                            const Tensor& parameter) const {
  std::vector<Tensor> state(OptimizerStateNames(options_).size());
  for (Tensor& zeros : state) {
    zeros.Resize(context, parameter.dtype(), parameter.shape());
    SetConstantFunctor<Context>(0)(context, &zeros);
  }
  return state;
}

template <typename Context>
void OptimizerFunctor<Context>::operator()(const Context& context, const OptimizerStep& step,
                                           const Tensor& gradient, Tensor* parameter,
                                           std::span<Tensor> state) const {
  CheckOptimizerStep(options_, step);
  ArgumentCheck check(context, "optimizer");
  const auto checked = check.Input("the gradient", gradient);
  CheckUpdated(check, options_, gradient, parameter, state);
  checked.Like(*parameter);
  Scratch scratch(context);
  detail::TakeStep(context, options_, step, {gradient}, *parameter, state,
                   scratch.Take<double>(detail::StepWorkspace(options_, *parameter)));
}

template <typename Context>
void OptimizerFunctor<Context>::operator()(const Context& context, const OptimizerStep& step,
                                           const SelectedRows& gradient, Tensor* parameter,
                                           std::span<Tensor> state) const {
  CheckOptimizerStep(options_, step);
  ArgumentCheck check(context, "optimizer");
  detail::SparseGradientInput(check, gradient);
  CheckUpdated(check, options_, gradient.value, parameter, state);
  SCULL_ENFORCE(gradient.height >= 0, "optimizer: the height is negative: {}", gradient.height);
  check.Input("the parameter", parameter)
      .Type(gradient.value.dtype())
      .Dims({gradient.height, gradient.value.columns()});
  Scratch scratch(context);
  const detail::MergedRows merged = detail::MergeRows(context, gradient, scratch);
  detail::TakeStep(context, options_, step, {merged.value, /*sparse=*/true, merged.ids}, *parameter,
                   state, scratch.Take<double>(detail::StepWorkspace(options_, *parameter)));
}

SCULL_INSTANTIATE_FUNCTOR(OptimizerFunctor);

template void detail::TakeStep(const CpuContext&, const OptimizerOptions&, const OptimizerStep&,
                               const StepGradient&, Tensor&, std::span<Tensor>, double*);
#if SCULL_WITH_GPU
template void detail::TakeStep(const GpuContext&, const OptimizerOptions&, const OptimizerStep&,
                               const StepGradient&, Tensor&, std::span<Tensor>, double*);
#endif

}  // namespace scull::math
