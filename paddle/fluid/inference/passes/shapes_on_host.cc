// In a GPU plan, keeps `shape` and the arithmetic behind it on the host, where shapes are both
// known and needed. A reshape then never waits for the device. What a kernel reads of it is
// uploaded.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "paddle/fluid/framework/on_host.h"
#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/platform/contains.h"

namespace scull::passes {
namespace {

// The most elements that a parameter of shape arithmetic has.
constexpr int64_t kSmall = 64;

// clang-format off
// Their results are small if their inputs are, whatever the values. So are those of elementwise_*.
constexpr std::string_view kArithmetic[] = {
    "assign", "cast", "ceil", "clip", "concat", "flatten", "flatten2", "flatten_contiguous_range",
    "floor", "gather", "reduce_max", "reduce_min", "reduce_prod", "reduce_sum", "reshape",
    "reshape2", "scale", "slice", "split", "squeeze", "squeeze2", "stack", "unbind", "unsqueeze",
    "unsqueeze2", "unstack"};

// The inputs that stand for attributes, which operators read on the host wherever they are.
constexpr std::string_view kAttributeSlots[] = {
    "AxesTensor", "AxesTensorList", "AxisTensor", "EndsTensor", "EndsTensorList", "FactorTensor",
    "MaxLenTensor", "OutSize", "OutputSize", "ScaleTensor", "SectionsTensor", "SectionsTensorList",
    "ShapeTensor", "ShapeTensorList", "SizeTensor", "StartsTensor", "StartsTensorList",
    "ValueTensor", "axes", "expand_shapes_tensor", "ksize", "output_size"};

// The same for names that other operators may give to data, each after a part of the type's name.
constexpr std::pair<std::string_view, std::string_view> kAmbiguousSlots[] = {
    {"clip", "Max"}, {"clip", "Min"}, {"expand", "Shape"}, {"gather", "Axis"}, {"_interp", "Scale"},
    {"pad", "Paddings"}, {"reshape", "Shape"}, {"top_k", "K"}, {"range", "Start"},
    {"range", "End"}, {"range", "Step"}, {"tile", "RepeatTimes"}, {"tile", "repeat_times_tensor"},
    {"expand", "ExpandTimes"}, {"expand", "expand_times_tensor"}};
// clang-format on

bool StandsForAttribute(std::string_view type, std::string_view slot) {
  return Contains(kAttributeSlots, slot) ||
         std::any_of(
             std::begin(kAmbiguousSlots), std::end(kAmbiguousSlots), [&](const auto& known) {
               return known.second == slot && type.find(known.first) != std::string_view::npos;
             });
}

class Placer {
 public:
  Placer(Graph& graph, const Registry& registry) : graph_(graph), registry_(registry) {}

  // Outputs are fetched from wherever they are, but a body's results must be on the device.
  void Visit(Block& block, bool is_body) {
    Rebuilt rebuilt;
    for (Node& node : block.nodes) {
      if (BelongsOnHost(node)) {
        MoveToHost(node);
      } else {
        for (auto& slot : node.inputs) {
          const bool is_attribute = StandsForAttribute(node.type, slot.name);
          for (ValueId& input : slot.values) {
            input = is_attribute ? PreferHost(input, rebuilt) : OnDevice(input, rebuilt);
          }
        }
        for (Block& body : node.blocks) Visit(body, /*is_body=*/true);
      }
      rebuilt.nodes.push_back(std::move(node));
    }
    if (is_body) {
      for (ValueId& result : block.results) result = OnDevice(result, rebuilt);
    }
    block.nodes = std::move(rebuilt.nodes);
  }

 private:
  struct Rebuilt {
    std::vector<Node> nodes;
    std::map<ValueId, ValueId> uploads;
  };

  bool IsSmallConstant(ValueId value) const {
    const Tensor& constant = graph_.values[value].constant;
    return constant.defined() && constant.numel() <= kSmall && !IsHalf(constant.dtype());
  }

  bool BelongsOnHost(const Node& node) const {
    if (node.type == "shape") return true;
    const bool is_arithmetic =
        Contains(kArithmetic, node.type) ||
        (node.type.starts_with("elementwise_") && !node.type.ends_with("_grad"));
    if (!is_arithmetic) return false;
    for (const auto& slot : node.outputs) {
      for (const ValueId output : slot.values) {
        const Value& value = graph_.values[output];
        if (value.kind != ValueKind::kTensor || IsHalf(value.dtype)) return false;
      }
    }
    bool follows_shape = false;
    for (const auto& slot : node.inputs) {
      for (const ValueId input : slot.values) {
        if (!on_host_.contains(input) && !IsSmallConstant(input)) return false;
        follows_shape = follows_shape || on_host_.contains(input);
      }
    }
    return follows_shape;
  }

  // The node gets parameters of its own, since kernels may read the others.
  void MoveToHost(Node& node) {
    node.attributes.Set(kOnHostAttribute, true);
    for (auto& slot : node.inputs) {
      for (ValueId& input : slot.values) {
        if (graph_.values[input].constant.defined()) input = graph_.Add(graph_.values[input]);
      }
    }
    for (const auto& slot : node.outputs) on_host_.insert(slot.values.begin(), slot.values.end());
  }

  // Appends a node of that type which reads `value`, and returns its output.
  ValueId Append(const std::string& type, ValueId value, Rebuilt& rebuilt) {
    Value copy = graph_.values[value];
    copy.constant = {};
    const ValueId output = graph_.Add(std::move(copy));
    rebuilt.nodes.push_back({type, type, {{"X", {value}}}, {{"Out", {output}}}});
    return output;
  }

  ValueId PreferHost(ValueId value, Rebuilt& rebuilt) {
    if (!IsSmallConstant(value) || !registry_.Has("assign")) return value;
    const ValueId alias = Append("assign", value, rebuilt);
    MoveToHost(rebuilt.nodes.back());
    return alias;
  }

  ValueId OnDevice(ValueId value, Rebuilt& rebuilt) {
    if (!on_host_.contains(value)) return value;
    const auto [upload, is_new] = rebuilt.uploads.emplace(value, kNoValue);
    if (is_new) upload->second = Append("memcpy_h2d", value, rebuilt);
    return upload->second;
  }

  Graph& graph_;
  const Registry& registry_;
  std::set<ValueId> on_host_;
};

}  // namespace

void ShapesOnHost(Graph& graph, const Registry& registry, Place device) {
  if (device.is_gpu()) Placer(graph, registry).Visit(graph.main, /*is_body=*/false);
}

}  // namespace scull::passes
