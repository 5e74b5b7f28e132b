#include "paddle/fluid/framework/graph.h"

#include <algorithm>

namespace scull {

Slots::Slots(std::initializer_list<Slot> slots) {
  for (const Slot& slot : slots) Set(slot.name, slot.values);
}

void Slots::Set(std::string_view name, std::span<const ValueId> values) {
  Slot slot{std::string(name), {values.begin(), values.end()}};
  std::erase_if(slots_, [&](const Slot& old) { return old.name == slot.name; });
  if (!slot.values.empty()) slots_.push_back(std::move(slot));
}

std::span<const ValueId> Slots::operator[](std::string_view name) const {
  for (const Slot& slot : slots_) {
    if (slot.name == name) return slot.values;
  }
  return {};
}

ValueId Slots::Single(std::string_view name) const {
  const std::span<const ValueId> values = (*this)[name];
  return values.size() == 1 ? values[0] : kNoValue;
}

ValueId Graph::Add(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

void ForEachNode(const Block& block, FunctionRef<void(const Node&)> visit) {
  for (const Node& node : block.nodes) {
    visit(node);
    for (const Block& body : node.blocks) ForEachNode(body, visit);
  }
}

std::vector<int> CountUses(const Graph& graph) {
  std::vector<int> uses(graph.values.size());
  const auto count = [&](const std::vector<ValueId>& values) {
    for (const ValueId value : values) ++uses[value];
  };
  count(graph.main.results);
  ForEachNode(graph.main, [&](const Node& node) {
    for (const auto& slot : node.inputs) count(slot.values);
    for (const Block& body : node.blocks) count(body.results);
  });
  return uses;
}

std::string Describe(const Graph& graph, const Node& node, const std::vector<bool>& used) {
  for (const auto& slot : node.outputs) {
    for (const ValueId value : slot.values) {
      if (used[value])
        return fmt::format("{} (output {})", node.source_type, graph.values[value].name);
    }
  }
  return node.source_type;
}

}  // namespace scull
