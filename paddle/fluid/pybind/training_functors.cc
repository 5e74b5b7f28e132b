// Optimisers and clipping. They write to the caller's memory, which Python has checked that they
// may.
#include "paddle/fluid/operators/math/global_norm.h"
#include "paddle/fluid/operators/math/optimizer.h"
#include "paddle/fluid/platform/contains.h"
#include "paddle/fluid/pybind/functor_table.h"

namespace scull::python {
namespace {

// The attributes are `rule` and some of its options.
math::OptimizerOptions OptionsOf(const Attributes& attributes) {
  const auto rule = attributes.Get<std::string>("rule");
  math::OptimizerOptions options = {.rule = math::ParseOptimizerRule(rule)};
  for (const auto& attribute : attributes) {
    SCULL_ENFORCE(attribute.first == "rule" ||
                      Contains(math::OptimizerOptionNames(options.rule), attribute.first),
                  "{} has no option '{}'", rule, attribute.first);
  }
  const auto read = [&](const char* name, auto& value) { value = attributes.Get(name, value); };
  if (attributes.Has("mu")) options.mu = attributes.Get<double>("mu");
  if (attributes.Has("epsilon")) options.epsilon = attributes.Get<double>("epsilon");
  read("use_nesterov", options.use_nesterov);
  read("beta1", options.beta1);
  read("beta2", options.beta2);
  read("lazy_mode", options.lazy_mode);
  read("decay", options.decay);
  read("momentum", options.momentum);
  read("centered", options.centered);
  read("l1", options.l1);
  read("l2", options.l2);
  read("lr_power", options.lr_power);
  read("weight_decay", options.weight_decay);
  return options;
}

template <typename T>
std::vector<T*> Addresses(std::vector<T>& items) {
  std::vector<T*> addresses(items.size());
  for (size_t i = 0; i < items.size(); ++i) addresses[i] = &items[i];
  return addresses;
}

template <typename Context>
double NormOrClip(const Context& context, const Call& call) {
  std::vector<Tensor> dense = call.Ins("Dense");
  const std::vector<Tensor> rows = call.Ins("Rows");
  const std::vector<Tensor> values = call.Ins("Values");
  const auto heights = call.attributes().Get<std::vector<int64_t>>("heights");
  SCULL_ENFORCE(rows.size() == heights.size() && values.size() == heights.size(),
                "each sparse gradient needs its rows, its values and its height");
  std::vector<SelectedRows> sparse(heights.size());
  for (size_t i = 0; i < sparse.size(); ++i) sparse[i] = {heights[i], rows[i], values[i]};
  if (!call.attributes().Has("max_norm")) {
    return math::GlobalNormFunctor<Context>()(context, {Addresses(dense), Addresses(sparse)});
  }
  const math::ClipByGlobalNormFunctor<Context> clip(call.Real("max_norm"));
  return clip(context, {Addresses(dense), Addresses(sparse)});
}

}  // namespace

void AddTrainingFunctors(FunctorTable& table) {
  // The outputs that the rule has no state for stay undefined.
  table.Add("optimizer_state", []<typename Context>(const Context& context, const Call& call) {
    const math::OptimizerFunctor<Context> optimizer(OptionsOf(call.attributes()));
    const std::vector<Tensor> state = optimizer.InitialState(context, call.In("Parameter"));
    for (size_t i = 0; i < state.size(); ++i) *call.Outs("State").at(i) = state[i];
  });
  // The step is a tensor, so that one kernel serves all of them.
  table.Add("optimizer_step", []<typename Context>(const Context& context, const Call& call) {
    const math::OptimizerFunctor<Context> optimizer(OptionsOf(call.attributes()));
    const Tensor counts = OnHost(context, call.In("NumberAndHeight"));
    const Tensor factors = OnHost(context, call.In("RateAndScale"));
    SCULL_ENFORCE(counts.numel() == 2 && factors.numel() == 2, "a step must have four numbers");
    const math::OptimizerStep step = {counts.data<int64_t>()[0], factors.data<double>()[0],
                                      factors.data<double>()[1]};
    Tensor parameter = call.In("Parameter");
    std::vector<Tensor> state = call.Ins("State");
    const Tensor& values = call.In("Values");
    const Tensor* const rows = call.OptionalIn("Rows");
    if (rows == nullptr) return optimizer(context, step, values, &parameter, state);
    optimizer(context, step, SelectedRows{counts.data<int64_t>()[1], *rows, values}, &parameter,
              state);
  });
  table.Add("global_norm", []<typename Context>(const Context& context, const Call& call) {
    double norm = NormOrClip(context, call);
    Tensor::Borrow(&norm, {}).CopyTo(context, context.place(), call.Out("Out"));
  });
}

}  // namespace scull::python
