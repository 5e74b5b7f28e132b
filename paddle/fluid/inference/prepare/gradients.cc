#include "paddle/fluid/inference/prepare/gradients.h"

#include "paddle/fluid/framework/backward.h"
#include "paddle/fluid/inference/quantization/quantized_graph.h"

namespace scull {
namespace {

BackwardOperators Joiners() { return {.sum = "sum", .zeros_like = "fill_zeros_like"}; }

// SelectedRows become their merged rows if `sparse`, and else the whole matrix.
GradientTensors AsTensors(Graph& graph, ValueId gradient, bool sparse) {
  if (gradient == kNoValue || graph.values[gradient].kind != ValueKind::kSelectedRows)
    return {gradient};
  Value values = graph.values[gradient];
  values.kind = ValueKind::kTensor;
  if (sparse) values.shape[0] = -1;
  GradientTensors tensors = {graph.Add(values)};
  const std::string type = sparse ? "unpack_selected_rows" : "sum";
  Node node = {type, type, {{"X", {gradient}}}, {{"Out", {tensors.values}}}};
  if (sparse) {
    tensors.rows =
        graph.Add({.name = values.name + "@rows", .dtype = DataType::kInt64, .shape = {-1}});
    node.outputs.Set("Rows", {&tensors.rows, 1});
  }
  graph.main.nodes.push_back(std::move(node));
  return tensors;
}

}  // namespace

void AppendGradients(Graph& graph, const Registry& registry, std::span<const std::string> outputs,
                     bool sparse) {
  ExpandQuantized(graph);
  AppendBackward(graph, registry, outputs, Joiners());
  for (size_t i = 0, count = graph.main.results.size(); i < count; ++i) {
    const GradientTensors tensors = AsTensors(graph, graph.main.results[i], sparse);
    graph.main.results[i] = tensors.values;
    if (tensors.rows == kNoValue) continue;
    graph.main.results.push_back(tensors.rows);
    graph.output_names.push_back(graph.output_names[i] + "@rows");
  }
}

std::vector<GradientTensors> AppendLossGradients(Graph& graph, const Registry& registry,
                                                 ValueId loss,
                                                 const std::vector<ValueId>& sources) {
  Value one = {.name = graph.values[loss].name + "@GRAD", .shape = {1}};
  one.constant = Tensor(one.dtype, one.shape);
  *one.constant.data<float>() = 1;
  const ValueId seed = graph.Add(std::move(one));
  std::vector<GradientTensors> gradients;
  gradients.reserve(sources.size());
  for (const ValueId gradient : AppendBackward(graph, registry, loss, seed, sources, Joiners()))
    gradients.push_back(AsTensors(graph, gradient, /*sparse=*/true));
  return gradients;
}

}  // namespace scull
