// scull_dequantize -> an int8 parameter with its scales. Readers that cannot take it share a copy
// in floats.
#include <map>

#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/inference/quantization/int8_readers.h"
#include "paddle/fluid/inference/quantization/quantized_graph.h"

namespace scull::passes {
namespace {

class Folder {
 public:
  Folder(Graph& graph, const Registry& registry) : graph_(graph), registry_(registry) {}

  void Run() && {
    parameters_ = TakeQuantized(graph_);
    for (const auto& [value, parameter] : parameters_) {
      graph_.values[value].dtype = DataType::kInt8;
      graph_.values[value].constant = parameter.values;
      graph_.values[value].scales = parameter.scales;
    }
    if (parameters_.empty()) return;
    Rewriter rewriter(graph_, registry_);
    rewriter.Visit([&](Node& node) { Visit(rewriter, node); });
    for (ValueId& result : graph_.main.results) UseFloats(rewriter, result);
  }

 private:
  void Visit(Rewriter& rewriter, Node& node) {
    // It only lists what the body reads, which must not cost a copy.
    if (node.type == "while") node.inputs.Set("X", {});
    bool reads_int8 = false;
    for (auto& slot : node.inputs) {
      for (size_t i = 0; i < slot.values.size(); ++i) {
        const auto found = parameters_.find(slot.values[i]);
        if (found == parameters_.end()) continue;
        if (Int8ScalingOf(graph_, node, slot, i) == found->second.scaling &&
            (!IsMatmul(node) || rewriter.CanRun("fc"))) {
          reads_int8 = true;
        } else {
          UseFloats(rewriter, slot.values[i]);
        }
      }
    }
    for (Block& body : node.blocks) {
      for (ValueId& result : body.results) UseFloats(rewriter, result);
    }
    if (reads_int8 && IsMatmul(node)) FuseFc(rewriter, node);
  }

  void UseFloats(Rewriter& rewriter, ValueId& value) {
    const auto found = parameters_.find(value);
    if (found == parameters_.end()) return;
    if (!floats_.contains(value)) {
      floats_[value] = rewriter.AddConstant(graph_.values[value].name, FloatsOf(found->second));
    }
    value = floats_[value];
  }

  Graph& graph_;
  const Registry& registry_;
  QuantizedParameters parameters_;
  std::map<ValueId, ValueId> floats_;
};

}  // namespace

void FoldQuantized(Graph& graph, const Registry& registry, Place /*device*/) {
  Folder(graph, registry).Run();
}

}  // namespace scull::passes
