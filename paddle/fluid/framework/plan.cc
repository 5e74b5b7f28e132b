#include "paddle/fluid/framework/plan.h"

#include <algorithm>
#include <set>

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

}  // namespace

Plan::Plan(const Graph& graph, const Registry& registry, const DeviceContext& context)
    : inputs_(graph.main.arguments),
      outputs_(graph.main.results),
      value_count_(graph.values.size()) {
  CheckSupported(graph, registry);
  const std::vector<int> uses = CountUses(graph);
  const std::vector<bool> used(uses.begin(), uses.end());

  // The last step that touches each value. Outputs live to the end.
  constexpr int kNever = -1;
  const int end = static_cast<int>(graph.main.nodes.size());
  std::vector<int> last_step(value_count_, kNever);
  for (const Node& node : graph.main.nodes) {
    const int index = static_cast<int>(steps_.size());
    Step& step = steps_.emplace_back(Step{nullptr, node.type, Describe(graph, node, used)});
    try {
      OpBuilder builder(graph, node, used);
      step.op = registry.Create(context, builder);
      for (const ValueId value : builder.Finish()) last_step[value] = index;
    } catch (const Error& error) {
      RethrowFrom(step, error);
    }
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) last_step[value] = index;
    }
  }
  for (const ValueId value : outputs_) last_step[value] = end;

  for (ValueId value = 0; value < std::ssize(last_step); ++value) {
    if (last_step[value] == kNever) continue;
    if (const Tensor& constant = graph.values[value].constant; constant.defined()) {
      const bool resident = constant.place() == context.place();
      constants_.push_back(
          {value, resident ? constant : constant.CopyTo(context, context.place())});
    } else if (last_step[value] < end) {
      steps_[last_step[value]].releases.push_back(value);
    }
  }
  context.Synchronize();  // other streams will read the weights
}

void RethrowFrom(const Plan::Step& step, const Error& error) {
  // A functor of the operator's own name need not be named twice.
  std::string_view message = error.what();
  if (message.starts_with(step.type + ": ")) message.remove_prefix(step.type.size() + 2);
  Fail(error.code(), "{}: {}", step.description, message);
}

}  // namespace scull
