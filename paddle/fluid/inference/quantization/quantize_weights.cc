#include "paddle/fluid/inference/quantization/quantize_weights.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "paddle/fluid/inference/quantization/int8_readers.h"

namespace scull {
namespace {

using operators::Scaling;

int64_t QuantizedBytes(const Tensor& floats, const Scaling& scaling) {
  return floats.numel() + scaling.shape.numel() * SizeOf(DataType::kFloat32);
}

std::map<ValueId, Scaling> FindWeights(const Graph& graph) {
  std::map<ValueId, Scaling> weights;
  ForEachNode(graph.main, [&](const Node& node) {
    SCULL_ENFORCE(node.type != operators::kDequantizeType, "it is quantised already");
    for (const auto& slot : node.inputs) {
      for (size_t i = 0; i < slot.values.size(); ++i) {
        const Tensor& floats = graph.values[slot.values[i]].constant;
        const std::optional<Scaling> scaling = Int8ScalingOf(graph, node, slot, i);
        if (scaling && floats.dtype() == DataType::kFloat32 &&
            QuantizedBytes(floats, *scaling) < floats.bytes()) {
          weights.emplace(slot.values[i], *scaling);
        }
      }
    }
  });
  SCULL_ENFORCE(!weights.empty(),
                "there is nothing to quantise: it has no float32 weights of fully connected or "
                "recurrent layers, and no embedding tables");
  return weights;
}

void Exclude(const Graph& graph, const std::vector<std::string>& names,
             std::map<ValueId, Scaling>& weights) {
  std::set<std::string_view> parameters;
  for (const Value& value : graph.values) {
    if (value.constant.defined()) parameters.insert(value.name);
  }
  for (const std::string& name : names)
    SCULL_ENFORCE(parameters.contains(name), "it has no parameter '{}' to exclude", name);
  const std::set<std::string_view> excluded(names.begin(), names.end());
  std::erase_if(weights, [&](const auto& weight) {
    return excluded.contains(graph.values[weight.first].name);
  });
  SCULL_ENFORCE(!weights.empty(), "there is nothing to quantise: all its weights are excluded");
}

ValueId AddParameter(Graph& graph, std::string name, const Tensor& elements) {
  return graph.Add({.name = std::move(name),
                    .dtype = elements.dtype(),
                    .shape = elements.shape(),
                    .constant = elements});
}

// Returns the node that now makes `weight`.
Node Replace(const CpuContext& cpu, Graph& graph, ValueId weight, const Scaling& scaling) {
  const std::string name = graph.values[weight].name;
  const Tensor floats = std::exchange(graph.values[weight].constant, Tensor());
  try {
    const operators::QuantizedParameter parameter = QuantizeParameter(cpu, floats, scaling);
    return {.type = operators::kDequantizeType,
            .source_type = operators::kDequantizeType,
            .inputs = {{"X", {AddParameter(graph, name + ".int8", parameter.values)}},
                       {"Scales",
                        {AddParameter(graph, name + ".scales",
                                      parameter.scales.Reshape(scaling.shape))}}},
            .outputs = {{"Out", {weight}}},
            .attributes = DequantizeAttributes(scaling.layout)};
  } catch (const Error& error) {
    Fail(error.code(), "the parameter {}: {}", name, error.what());
  }
}

}  // namespace

std::vector<QuantizedInfo> QuantizeWeights(Graph& graph, const QuantizeOptions& options) {
  std::map<ValueId, Scaling> weights = FindWeights(graph);
  Exclude(graph, options.exclude, weights);

  const CpuContext cpu(options.model.threads);
  std::vector<QuantizedInfo> infos;
  std::vector<Node> nodes;
  infos.reserve(weights.size());
  nodes.reserve(weights.size());
  for (const auto& [weight, scaling] : weights) {
    const Tensor floats = graph.values[weight].constant;
    infos.push_back({graph.values[weight].name, floats.shape(), floats.bytes(),
                     QuantizedBytes(floats, scaling)});
    nodes.push_back(Replace(cpu, graph, weight, scaling));
  }
  graph.main.nodes.insert(graph.main.nodes.begin(), nodes.begin(), nodes.end());
  return infos;
}

}  // namespace scull
