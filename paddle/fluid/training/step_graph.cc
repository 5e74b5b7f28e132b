#include "paddle/fluid/training/step_graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/inference/prepare/gradients.h"
#include "paddle/fluid/inference/prepare/optimize.h"
#include "paddle/fluid/inference/run/signature.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "paddle/fluid/operators/quantized_parameter.h"
#include "paddle/fluid/platform/contains.h"
#include "paddle/fluid/training/forward_passes.h"
#include "paddle/fluid/training/training_modes.h"

namespace scull::training {
namespace {

std::string OutputNames(const GraphBuilder& builder) {
  std::string names;
  for (const NamedVar& output : builder.Outputs())
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", output.name);
  return names.empty() ? "none" : names;
}

NamedVar FindLoss(const GraphBuilder& builder, const std::string& name) {
  const std::vector<NamedVar> outputs = builder.Outputs();
  SCULL_ENFORCE(!name.empty() || outputs.size() == 1,
                "the loss must be named, since the model's outputs are {}", OutputNames(builder));
  NamedVar loss = name.empty() ? outputs[0] : NamedVar{name, FindOutput(builder, name)};
  SCULL_ENFORCE(IsFloat(loss.var.dtype()), "the loss must be of floats, but '{}' is {}", loss.name,
                loss.var.dtype());
  return loss;
}

// The parameters that the graph reads.
std::vector<ValueId> ParametersOf(const Graph& graph) {
  ForEachNode(graph.main, [](const Node& node) {
    if (node.type != operators::kDequantizeType) return;
    Fail(ErrorCode::kUnsupported,
         "a quantised model cannot be trained: train the original, and quantise the result");
  });
  const std::vector<int> uses = CountUses(graph);
  std::vector<ValueId> parameters;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    const Value& value = graph.values[id];
    if (!value.constant.defined() || uses[id] == 0) continue;
    parameters.push_back(id);
  }
  return parameters;
}

// A loss that is already a mean has one element, but stands for all those that went into it.
ValueId TermsOf(Graph& graph, const Registry& registry, ValueId loss) {
  constexpr std::string_view kSeenThrough[] = {"mean", "reduce_mean", "scale", "assign", "cast"};
  const passes::Rewriter rewriter(graph, registry);
  for (const Node* node = rewriter.Producer(loss);
       node != nullptr && Contains(kSeenThrough, node->type) && node->inputs["X"].size() == 1;
       node = rewriter.Producer(loss)) {
    loss = node->inputs.Single("X");
  }
  return loss;
}

void AddResult(Graph& graph, ValueId value) {
  graph.main.results.push_back(value);
  graph.output_names.push_back(graph.values[value].name);
}

// Puts the first two results of a StepGraph in the place of the loss.
void AppendMean(Graph& graph, const Registry& registry) {
  const ValueId loss = graph.main.results[0];
  const ValueId mean =
      graph.Add({.name = graph.output_names[0], .dtype = graph.values[loss].dtype, .shape = {1}});
  graph.main.nodes.push_back({"mean", "mean", {{"X", {loss}}}, {{"Out", {mean}}}});
  graph.main.results[0] = mean;
  AddResult(graph, TermsOf(graph, registry, loss));
}

// From a constant to an argument, so that no pass or operator keeps its elements.
NamedTensor MakeArgument(Graph& graph, ValueId parameter) {
  Value& value = graph.values[parameter];
  if (IsHalf(value.constant.dtype())) {
    Fail(ErrorCode::kUnsupported, "only float32 and float64 can be trained, and '{}' is {}",
         value.name, value.constant.dtype());
  }
  graph.main.arguments.push_back(parameter);
  return {value.name, std::exchange(value.constant, {})};
}

}  // namespace

Var FindOutput(const GraphBuilder& builder, const std::string& name) {
  SCULL_ENFORCE(builder.Has(name), "the model has no output or variable '{}'; its outputs are {}",
                name, OutputNames(builder));
  return builder.Find(name);
}

StepGraph MakeStepGraph(GraphBuilder builder, const TrainerOptions& options) {
  const Registry& registry = operators::BuiltinOperators();
  builder.SetOutputs({FindLoss(builder, options.loss)});
  StepGraph step = {.graph = builder.PrunedGraph()};
  Graph& graph = step.graph;
  for (const ValueId input : graph.main.arguments)
    step.inputs.push_back(InfoOf(graph.values[input], graph.values[input].name));

  std::set<std::string> frozen;
  for (std::string& name : builder.Frozen()) frozen.insert(std::move(name));
  const std::vector<ValueId> parameters = ParametersOf(graph);
  const std::vector<Statistic> statistics = SetTrainingModes(graph, options, frozen);
  std::set<ValueId> self_updating;
  for (const Statistic& statistic : statistics) self_updating.insert(statistic.parameter);
  std::vector<ValueId> sources = parameters;
  std::erase_if(sources, [&](ValueId id) {
    return !IsFloat(graph.values[id].constant.dtype()) || frozen.contains(graph.values[id].name) ||
           self_updating.contains(id);
  });

  AppendMean(graph, registry);
  if (options.optimize) OptimizeForward(graph, registry, options);
  const std::vector<GradientTensors> gradients =
      AppendLossGradients(graph, registry, graph.main.results[0], sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (gradients[i].values == kNoValue) continue;
    step.parameters.push_back(MakeArgument(graph, sources[i]));
    step.sparse.push_back(gradients[i].rows != kNoValue);
    AddResult(graph, gradients[i].values);
    if (step.sparse.back()) AddResult(graph, gradients[i].rows);
  }
  SCULL_ENFORCE(!step.parameters.empty(),
                "there is nothing to train: the loss '{}' has no gradient for any parameter that "
                "is not frozen",
                graph.output_names[0]);
  for (const Statistic& statistic : statistics) {
    step.parameters.push_back(MakeArgument(graph, statistic.parameter));
    AddResult(graph, statistic.updated);
  }
  for (const ValueId id : parameters) {
    const Value& value = graph.values[id];
    if (value.constant.defined()) step.fixed.push_back({value.name, value.constant});
  }

  // What is frozen, and has no gradient to pass on, is now fused as at inference.
  if (options.optimize) Optimize(graph, registry, options.disabled_passes, options.device);
  return step;
}

}  // namespace scull::training
