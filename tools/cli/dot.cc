#include "tools/cli/dot.h"

#include "paddle/fluid/platform/printable.h"

namespace scull::cli {
namespace {

// One line of a label. Graphviz would take a backslash or an ampersand for the start of an escape.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

// Operators are boxes, which also list their parameters. Inputs and outputs are ovals.
class DotWriter {
 public:
  DotWriter(const Graph& graph, const Registry& registry)
      : graph_(graph), registry_(registry), sources_(graph.values.size(), kNoVertex) {}

  std::string Write() && {
    AddBlock(graph_.main);
    for (size_t i = 0; i < graph_.output_names.size(); ++i) {
      AddEdge(graph_.main.results[i], AddOval(graph_.output_names[i]));
    }
    return fmt::format("digraph model {{\n{}{}}}\n", text_, edges_);
  }

 private:
  static constexpr int kNoVertex = -1;

  int AddVertex(std::string_view label, std::string_view style) {
    text_ += fmt::format("  v{} [label=\"{}\", {}];\n", vertices_, label, style);
    return vertices_++;
  }

  int AddOval(std::string_view name) { return AddVertex(Escaped(name), "shape=oval"); }

  void AddEdge(ValueId value, int to) {
    if (sources_[value] != kNoVertex) edges_ += fmt::format("  v{} -> v{};\n", sources_[value], to);
  }

  std::string Label(const Node& node) const {
    std::string label = Escaped(node.type);
    if (node.source_type != node.type) label += fmt::format(" ({})", Escaped(node.source_type));
    for (const auto& slot : node.inputs) {
      for (const ValueId value : slot.values) {
        const Tensor& constant = graph_.values[value].constant;
        if (constant.defined()) label += fmt::format("\\n{}: {}", Escaped(slot.name), constant);
      }
    }
    return label;
  }

  void AddBlock(const Block& block) {
    for (const ValueId argument : block.arguments) {
      sources_[argument] = AddOval(graph_.values[argument].name);
    }
    for (const Node& node : block.nodes) AddNode(node);
  }

  void AddNode(const Node& node) {
    const int vertex =
        AddVertex(Label(node), registry_.Has(node.type) ? "shape=box" : "shape=box, color=red");
    for (const auto& slot : node.inputs) {
      for (const ValueId value : slot.values) AddEdge(value, vertex);
    }
    for (const Block& body : node.blocks) {
      text_ += fmt::format("  subgraph cluster_{} {{\n", vertices_++);
      AddBlock(body);
      text_ += "  }\n";
      for (const ValueId result : body.results) AddEdge(result, vertex);
    }
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) sources_[value] = vertex;
    }
  }

  const Graph& graph_;
  const Registry& registry_;
  std::vector<int> sources_;  // for each value, the vertex that gives it
  int vertices_ = 0;
  std::string text_;
  std::string edges_;  // kept apart, since an edge inside a cluster would pull both ends in
};

}  // namespace

std::string ToDot(const Graph& graph, const Registry& registry) {
  return DotWriter(graph, registry).Write();
}

}  // namespace scull::cli
