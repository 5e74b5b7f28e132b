#include "paddle/fluid/framework/backward.h"

#include <algorithm>
#include <map>
#include <utility>

#include "paddle/fluid/platform/contains.h"

namespace scull {
namespace {

constexpr char kSuffix[] = "@GRAD";

class Differentiator {
 public:
  Differentiator(Graph& graph, const Registry& registry, const BackwardOperators& operators)
      : graph_(graph),
        registry_(registry),
        operators_(operators),
        varies_(graph.values.size()),
        parts_(graph.values.size()) {}

  void Run(std::span<const std::string> seeded) && {
    const std::vector<ValueId> sources = Sources();
    MarkWhatVaries(sources);
    Seed(seeded);
    DifferentiateAll();
    for (const ValueId source : sources) {
      graph_.main.results.push_back(Total(source, /*dense=*/false));
      graph_.output_names.push_back(graph_.values[source].name + kSuffix);
    }
    AppendNodes();
  }

  std::vector<ValueId> Run(ValueId of, ValueId seed, const std::vector<ValueId>& sources) && {
    MarkWhatVaries(sources);
    Receive(of, seed);
    DifferentiateAll();
    std::vector<ValueId> gradients;
    gradients.reserve(sources.size());
    for (const ValueId source : sources)
      gradients.push_back(parts_[source].empty() ? kNoValue : Total(source, /*dense=*/false));
    AppendNodes();
    return gradients;
  }

 private:
  void DifferentiateAll() {
    for (auto node = graph_.main.nodes.rbegin(); node != graph_.main.nodes.rend(); ++node)
      Differentiate(*node);
  }

  void AppendNodes() {
    std::move(added_.begin(), added_.end(), std::back_inserter(graph_.main.nodes));
  }

  // The floating-point inputs and parameters.
  std::vector<ValueId> Sources() const {
    std::vector<ValueId> sources;
    for (const ValueId input : graph_.main.arguments) {
      if (IsFloat(graph_.values[input].dtype)) sources.push_back(input);
    }
    for (ValueId value = 0; value < std::ssize(graph_.values); ++value) {
      const Tensor& constant = graph_.values[value].constant;
      if (constant.defined() && IsFloat(constant.dtype())) sources.push_back(value);
    }
    return sources;
  }

  bool AnyVaries(std::span<const ValueId> values) const {
    return std::any_of(values.begin(), values.end(), [&](ValueId value) { return varies_[value]; });
  }

  // Whether an input that the node is differentiated by, or would be if it could, depends on a
  // source.
  bool Varies(const Node& node) const {
    const Gradient* gradient = registry_.GradientOf(node.type);
    bool varies = std::any_of(node.inputs.begin(), node.inputs.end(), [&](const Slots::Slot& slot) {
      return (gradient == nullptr || Contains(gradient->of, slot.name)) && AnyVaries(slot.values);
    });
    for (const Block& body : node.blocks) {
      varies = varies || AnyVaries(body.results);  // it may yield a value from around it
      for (const Node& inner : body.nodes) varies = varies || Varies(inner);
    }
    return varies;
  }

  void MarkWhatVaries(const std::vector<ValueId>& sources) {
    for (const ValueId source : sources) varies_[source] = true;
    for (const Node& node : graph_.main.nodes) {
      if (!Varies(node)) continue;
      for (const auto& slot : node.outputs) {
        // Indices and counts are constant where they are differentiable at all.
        for (const ValueId value : slot.values)
          varies_[value] = IsFloat(graph_.values[value].dtype);
      }
    }
  }

  ValueId NewGradient(ValueId of, ValueKind kind = ValueKind::kTensor) {
    const Value& value = graph_.values[of];
    return graph_.Add(
        {.name = value.name + kSuffix, .kind = kind, .dtype = value.dtype, .shape = value.shape});
  }

  void Seed(std::span<const std::string> names) {
    std::map<std::string_view, ValueId> outputs;
    for (size_t i = 0; i < graph_.output_names.size(); ++i)
      outputs.emplace(graph_.output_names[i], graph_.main.results[i]);
    for (const std::string& name : names) {
      const auto found = outputs.find(name);
      SCULL_ENFORCE(found != outputs.end(),
                    "cannot differentiate '{}': the model has no such output", name);
      const ValueId output = std::exchange(found->second, kNoValue);
      SCULL_ENFORCE(output != kNoValue, "cannot differentiate '{}' twice", name);
      const ValueId seed = NewGradient(output);
      graph_.values[seed].name = name + kSuffix;
      graph_.main.arguments.push_back(seed);
      Receive(output, seed);
    }
  }

  void Receive(ValueId value, ValueId gradient) {
    if (varies_[value]) parts_[value].push_back(gradient);
  }

  // The sum of all that `value` has received.
  ValueId Total(ValueId value, bool dense) {
    const std::vector<ValueId>& parts = parts_[value];
    const auto is_sparse = [&](ValueId part) {
      return graph_.values[part].kind == ValueKind::kSelectedRows;
    };
    const bool sparse =
        !dense && !parts.empty() && std::all_of(parts.begin(), parts.end(), is_sparse);
    if (parts.size() == 1 && is_sparse(parts[0]) == sparse) return parts[0];
    const ValueId total =
        NewGradient(value, sparse ? ValueKind::kSelectedRows : ValueKind::kTensor);
    const std::string& type = parts.empty() ? operators_.zeros_like : operators_.sum;
    added_.push_back(
        {type, type, {{"X", parts.empty() ? std::vector{value} : parts}}, {{"Out", {total}}}});
    return total;
  }

  // The rule for a node that a gradient has reached; null if none has.
  const Gradient* RuleFor(const Node& node) const {
    const Gradient* gradient = registry_.GradientOf(node.type);
    bool reached = false;
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) {
        if (parts_[value].empty()) continue;
        reached = true;
        if (gradient != nullptr && Contains(gradient->from, slot.name)) continue;
        Fail(ErrorCode::kUnsupported,
             "{} has no gradient for its output {}, but a differentiated output depends on {}",
             node.source_type, slot.name, graph_.values[value].name);
      }
    }
    return reached ? gradient : nullptr;
  }

  void Differentiate(Node& node) {
    const Gradient* rule = RuleFor(node);
    if (rule == nullptr) return;
    Node back = {node.type + "_grad", node.source_type + "_grad", node.inputs, {}, node.attributes};
    for (const std::string& slot : rule->from) {
      std::vector<ValueId> incoming;
      for (const ValueId value : node.outputs[slot])
        incoming.push_back(Total(value, /*dense=*/true));
      back.inputs.Set(slot + kSuffix, incoming);
    }
    for (const std::string& slot : rule->keeps) {
      if (node.outputs[slot].empty())
        node.outputs.Set(slot, std::vector{graph_.Add({.name = node.source_type + "." + slot})});
      back.inputs.Set(slot, node.outputs[slot]);
    }
    for (const std::string& slot : rule->of) {
      if (!AnyVaries(node.inputs[slot])) continue;
      const bool sparse = Contains(rule->sparse, slot) && node.attributes.Get("is_sparse", false);
      std::vector<ValueId> outgoing;
      for (const ValueId value : node.inputs[slot]) {
        Receive(value, outgoing.emplace_back(NewGradient(
                           value, sparse ? ValueKind::kSelectedRows : ValueKind::kTensor)));
      }
      back.outputs.Set(slot + kSuffix, outgoing);
    }
    added_.push_back(std::move(back));
  }

  Graph& graph_;
  const Registry& registry_;
  const BackwardOperators& operators_;
  // By forward value: whether it depends on a source, and the gradients that its readers give it.
  std::vector<bool> varies_;
  std::vector<std::vector<ValueId>> parts_;
  std::vector<Node> added_;
};

}  // namespace

void AppendBackward(Graph& graph, const Registry& registry, std::span<const std::string> seeded,
                    const BackwardOperators& operators) {
  Differentiator(graph, registry, operators).Run(seeded);
}

std::vector<ValueId> AppendBackward(Graph& graph, const Registry& registry, ValueId of,
                                    ValueId seed, const std::vector<ValueId>& sources,
                                    const BackwardOperators& operators) {
  return Differentiator(graph, registry, operators).Run(of, seed, sources);
}

}  // namespace scull
