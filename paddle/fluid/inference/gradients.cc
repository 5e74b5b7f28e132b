#include "paddle/fluid/inference/gradients.h"

#include "paddle/fluid/framework/backward.h"

namespace scull {

void AppendGradients(Graph& graph, const Registry& registry, std::span<const std::string> outputs,
                     bool sparse) {
  AppendBackward(graph, registry, outputs, {.sum = "sum", .zeros_like = "fill_zeros_like"});
  const std::string type = sparse ? "unpack_selected_rows" : "sum";
  for (size_t i = 0, count = graph.main.results.size(); i < count; ++i) {
    const ValueId selected = graph.main.results[i];
    if (graph.values[selected].kind != ValueKind::kSelectedRows) continue;
    Value dense = graph.values[selected];
    dense.kind = ValueKind::kTensor;
    if (sparse) dense.shape[0] = -1;
    graph.main.results[i] = graph.Add(dense);
    Node node = {type, type, {{"X", {selected}}}, {{"Out", {graph.main.results[i]}}}};
    if (sparse) {
      const std::string name = graph.output_names.emplace_back(graph.output_names[i] + "@rows");
      graph.main.results.push_back(
          graph.Add({.name = name, .dtype = DataType::kInt64, .shape = {-1}}));
      node.outputs.Set("Rows", {&graph.main.results.back(), 1});
    }
    graph.main.nodes.push_back(std::move(node));
  }
}

}  // namespace scull
