#include "paddle/fluid/framework/plan.h"

#include <set>

#include "paddle/fluid/framework/on_host.h"

namespace scull {
namespace {

void CheckSupported(const Graph& graph, const Registry& registry) {
  std::set<std::string> missing;
  ForEachNode(graph.main, [&](const Node& node) {
    if (!registry.Has(node.type)) missing.insert(node.source_type);
  });
  std::string list;
  for (const std::string& type : missing) list += (list.empty() ? "" : ", ") + type;
  if (!missing.empty()) {
    Fail(ErrorCode::kUnsupported, "the model uses operators that this build of scull lacks: {}",
         list);
  }
}

Routine BuildMain(const Graph& graph, const Registry& registry, const DeviceContext& context) {
  CheckSupported(graph, registry);
  for (const auto* ends : {&graph.main.arguments, &graph.main.results}) {
    for (const ValueId value : *ends) {
      if (graph.values[value].kind == ValueKind::kTensor) continue;
      Fail(ErrorCode::kUnsupported,
           "a model's inputs and outputs must be dense tensors, and {} is not",
           graph.values[value].name);
    }
  }
  const std::vector<int> uses = CountUses(graph);
  return {{graph, registry, context, {uses.begin(), uses.end()}}, graph.main};
}

std::set<ValueId> ReadOnHost(const Graph& graph) {
  std::set<ValueId> values;
  ForEachNode(graph.main, [&](const Node& node) {
    if (!IsOnHost(node)) return;
    for (const auto& slot : node.inputs) values.insert(slot.values.begin(), slot.values.end());
  });
  return values;
}

Variable Blank(ValueKind kind) {
  if (kind == ValueKind::kSelectedRows) return SelectedRows();
  if (kind == ValueKind::kTensorArray) return TensorArray();
  return Tensor();
}

}  // namespace

Plan::Plan(const Graph& graph, const Registry& registry, const DeviceContext& context)
    : main_(BuildMain(graph, registry, context)) {
  for (const Value& value : graph.values) initial_values_.push_back(Blank(value.kind));
  const std::set<ValueId> on_host = ReadOnHost(graph);
  for (const ValueId value : main_.captures()) {
    const Tensor& constant = graph.values[value].constant;
    if (!constant.defined()) continue;
    const Place place = on_host.contains(value) ? Place::Cpu() : context.place();
    initial_values_[value] = constant.place() == place ? constant : constant.CopyTo(context, place);
  }
  context.Synchronize();  // other streams will read the weights
}

}  // namespace scull
