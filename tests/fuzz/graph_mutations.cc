#include "tests/fuzz/graph_mutations.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "tests/fuzz/odd_values.h"

namespace scull::test::fuzz {
namespace {

// A node, and the values that it may read.
struct Site {
  Node* node;
  std::vector<ValueId> visible;
};

void CollectSites(Block& block, std::vector<ValueId> visible, std::vector<Site>& sites) {
  visible.insert(visible.end(), block.arguments.begin(), block.arguments.end());
  for (Node& node : block.nodes) {
    sites.push_back({&node, visible});
    for (Block& body : node.blocks) CollectSites(body, visible, sites);
    for (const auto& slot : node.outputs) {
      visible.insert(visible.end(), slot.values.begin(), slot.values.end());
    }
  }
}

std::vector<ValueId> Parameters(const Graph& graph) {
  std::vector<ValueId> parameters;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (graph.values[id].constant.defined()) parameters.push_back(id);
  }
  return parameters;
}

// A node of a model near `start`: one of this type if there is any, since it knows the right names.
const Node& Donor(std::span<const Specimen> others, size_t start, std::string_view type,
                  Choices& choices) {
  for (size_t i = 0; i < others.size(); ++i) {
    for (const Node& node : others[(start + i) % others.size()].graph.main.nodes) {
      if (node.type == type) return node;
    }
  }
  return choices.Among(others[start].graph.main.nodes);
}

std::string SetAttribute(Node& node, const Node& donor, bool odd, Choices& choices) {
  if (donor.attributes.begin() == donor.attributes.end()) return "nothing";
  const auto [name, usual] = choices.Among(donor.attributes);
  const Attribute value = odd ? OddAttribute(usual, choices) : usual;
  node.attributes.Set(name, value);
  return name + " = " + std::visit([](const auto& any) { return fmt::format("{}", any); }, value);
}

std::string Rewire(Graph& graph, const Site& site, const Node& donor, Choices& choices) {
  if (donor.inputs.begin() == donor.inputs.end() || site.visible.empty()) return "nothing";
  const std::string slot = choices.Among(donor.inputs).name;
  if (slot == kCarriedSlot) return "nothing";
  const std::span<const ValueId> before = site.node->inputs[slot];
  std::vector<ValueId> values(before.begin(), before.end());
  // What a loop was to write has no value if the loop never turns.
  const ValueId other =
      choices.OneIn(8) ? graph.Add({.name = "unwritten"}) : choices.Among(site.visible);
  if (values.empty() || choices.OneIn(8)) {
    values.push_back(other);
  } else if (choices.OneIn(4)) {
    values.pop_back();
  } else {
    choices.Among(values) = other;
  }
  site.node->inputs.Set(slot, values);
  return fmt::format("{} reads {}, with {}", slot, values, graph.values[other].name);
}

std::string AddOutput(Graph& graph, Node& node, const Node& donor, Choices& choices) {
  if (donor.outputs.begin() == donor.outputs.end()) return "nothing";
  const std::string slot = choices.Among(donor.outputs).name;
  const auto is_node = [&](const Node& other) { return &other == &node; };
  if (slot == kCarriedSlot || std::ranges::none_of(graph.main.nodes, is_node)) return "nothing";
  const std::span<const ValueId> before = node.outputs[slot];
  std::vector<ValueId> values(before.begin(), before.end());
  if (values.empty() || choices.OneIn(2)) values.push_back(graph.Add({.name = "added"}));
  node.outputs.Set(slot, values);
  graph.main.results.push_back(values.back());
  graph.output_names.push_back(fmt::format("added{}", graph.output_names.size()));
  return fmt::format("{} has {} values and is fetched", slot, values.size());
}

std::string ChangeNode(Graph& graph, std::span<const Specimen> others, Choices& choices) {
  std::vector<Site> sites;
  CollectSites(graph.main, Parameters(graph), sites);
  if (sites.empty()) return "nothing";
  const Site& site = choices.Among(sites);
  Node& node = *site.node;
  const std::string where = node.type + ": ";
  const size_t how = choices.Below(16);
  const size_t start = choices.Below(others.size());
  const Node& kin = choices.OneIn(2) ? Donor(others, start, node.type, choices) : node;
  if (how < 8) return where + SetAttribute(node, kin, /*odd=*/true, choices);
  if (how < 10) return where + SetAttribute(node, kin, /*odd=*/false, choices);
  if (how < 14) return where + Rewire(graph, site, kin, choices);
  if (how < 15) return where + AddOutput(graph, node, kin, choices);
  const Node& stranger = Donor(others, start, "", choices);
  node.type = stranger.type;
  node.attributes = stranger.attributes;
  return where + "becomes " + node.type;
}

std::string ChangeTensor(Specimen& specimen, Choices& choices) {
  std::vector<Tensor*> tensors;
  for (Tensor& input : specimen.inputs) tensors.push_back(&input);
  for (const ValueId id : Parameters(specimen.graph)) {
    tensors.push_back(&specimen.graph.values[id].constant);
  }
  if (tensors.empty()) return "nothing";
  Tensor& tensor = *choices.Among(tensors);
  const std::string before = ToString(tensor);
  tensor = OddTensor(tensor, choices);
  for (Value& value : specimen.graph.values) {  // as the reader leaves a parameter
    if (&value.constant != &tensor) continue;
    value.dtype = tensor.dtype();
    value.shape = tensor.shape();
  }
  return fmt::format("{} becomes {} {}", before, tensor, tensor.lod());
}

std::string ChangeDeclaration(Graph& graph, Choices& choices) {
  Value& value = choices.Among(graph.values);
  if (value.constant.defined()) return "nothing";
  value.shape = OddShape(value.shape, choices);
  return fmt::format("{} is declared as {}", value.name, value.shape);
}

}  // namespace

std::string Mutate(Specimen& specimen, std::span<const Specimen> others, Choices& choices) {
  const size_t how = choices.Below(16);
  if (how < 9) return ChangeNode(specimen.graph, others, choices);
  if (how < 15) return ChangeTensor(specimen, choices);
  return ChangeDeclaration(specimen.graph, choices);
}

}  // namespace scull::test::fuzz
