#include "paddle/fluid/inference/quantization/quantized_graph.h"

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull {
namespace {

using operators::QuantizedParameter;

QuantizedParameter Read(const Graph& graph, const Node& node) {
  const auto input = [&](const char* slot) {
    const ValueId value = node.inputs.Single(slot);
    return value != kNoValue ? &graph.values[value] : nullptr;
  };
  try {
    QuantizedParameter parameter =
        operators::ReadQuantized(node.attributes, input("X"), input("Scales"));
    SCULL_ENFORCE(
        passes::HasOnlyInputs(node, {"X", "Scales"}) && node.outputs.Single("Out") != kNoValue,
        "expected the inputs X and Scales, and the output Out");
    return parameter;
  } catch (const Error& error) {
    Fail(error.code(), "{}: {}", node.source_type, error.what());
  }
}

void TakeParameters(const Graph& graph, Block& block, QuantizedParameters& parameters) {
  const auto dequantizes = [](const Node& node) { return node.type == operators::kDequantizeType; };
  for (Node& node : block.nodes) {
    if (dequantizes(node)) parameters.emplace(node.outputs.Single("Out"), Read(graph, node));
    for (Block& body : node.blocks) TakeParameters(graph, body, parameters);
  }
  std::erase_if(block.nodes, dequantizes);
}

}  // namespace

QuantizedParameters TakeQuantized(Graph& graph) {
  const std::vector<int> uses_before = CountUses(graph);
  QuantizedParameters parameters;
  TakeParameters(graph, graph.main, parameters);
  // What only those operators read is no parameter any more, and so gets no gradient.
  const std::vector<int> uses = CountUses(graph);
  for (size_t value = 0; value < uses.size(); ++value) {
    if (uses[value] == 0 && uses_before[value] > 0) graph.values[value].constant = Tensor();
  }
  return parameters;
}

Tensor FloatsOf(const QuantizedParameter& parameter) {
  Tensor floats;
  operators::Dequantize(CpuContext(/*threads=*/1), parameter, &floats);
  return floats;
}

void ExpandQuantized(Graph& graph) {
  for (const auto& [id, parameter] : TakeQuantized(graph)) {
    Value& value = graph.values[id];
    value.constant = FloatsOf(parameter);
    value.dtype = value.constant.dtype();
    value.shape = value.constant.shape();
  }
}

}  // namespace scull
