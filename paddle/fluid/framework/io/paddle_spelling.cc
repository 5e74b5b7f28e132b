#include "paddle/fluid/framework/io/paddle_spelling.h"

#include <limits>

#include "paddle/fluid/framework/io/program_types.h"

namespace scull::io {
namespace {

// What Paddle's operators compute besides their results, mostly for their gradients.
constexpr struct {
  std::string_view type;
  const char* slots[8];
} kSideOutputs[] = {
    {"batch_norm", {"MeanOut", "VarianceOut", "SavedMean", "SavedVariance"}},
    {"cross_entropy2", {"XShape", "MatchX"}},
    {"dropout", {"Mask"}},
    {"flatten2", {"XShape"}},
    {"flatten_contiguous_range", {"XShape"}},
    {"fusion_gru", {"ReorderedH0", "XX", "BatchedInput", "BatchedOut"}},
    {"fusion_lstm",
     {"Cell", "XX", "BatchedInput", "BatchedHidden", "BatchedCell", "ReorderedH0", "ReorderedC0",
      "CheckedCell"}},
    {"gru", {"BatchGate", "BatchResetHiddenPrev", "BatchHidden"}},
    {"gru_unit", {"Gate", "ResetHiddenPrev"}},
    {"hierarchical_sigmoid", {"PreOut", "W_Out"}},
    {"layer_norm", {"Mean", "Variance"}},
    {"linear_chain_crf", {"Alpha", "EmissionExps", "TransitionExps"}},
    {"lstm", {"Cell", "BatchGate", "BatchCellPreAct"}},
    {"max_pool2d_with_index", {"Mask"}},
    {"max_pool3d_with_index", {"Mask"}},
    {"nce", {"SampleLogits", "SampleLabels"}},
    {"reshape2", {"XShape"}},
    {"rnn", {"DropoutState", "Reserve"}},
    {"segment_pool", {"SummedIds"}},
    {"sequence_pad", {"Length"}},
    {"sequence_pool", {"MaxIndex"}},
    {"softmax_with_cross_entropy", {"Softmax"}},
    {"squeeze2", {"XShape"}},
    {"transpose2", {"XShape"}},
    {"unsqueeze2", {"XShape"}},
    {"warpctc", {"WarpCTCGrad"}},
};

// PIR puts a list of scalars where one tensor could be. ProgramDesc has a slot for each.
constexpr struct {
  std::string_view type;
  const char* tensor;
  const char* list;
} kListSlots[] = {
    {"expand_v2", "Shape", "expand_shapes_tensor"},
    {"fill_constant", "ShapeTensor", "ShapeTensorList"},
    {"reshape2", "Shape", "ShapeTensor"},
    {"slice", "StartsTensor", "StartsTensorList"},
    {"slice", "EndsTensor", "EndsTensorList"},
    {"split", "SectionsTensor", "SectionsTensorList"},
    {"unsqueeze2", "AxesTensor", "AxesTensorList"},
};

void MoveSlot(Slots& slots, std::string_view from, std::string_view to) {
  if (slots[from].empty()) return;
  slots.Set(to, slots[from]);
  slots.Set(from, {});
}

void SetDefault(Node& node, std::string_view name, Attribute value) {
  if (!node.attributes.Has(name)) node.attributes.Set(name, std::move(value));
}

// ProgramDesc has an attribute for each element type.
void SpellValues(Node& node, DataType dtype) {
  const char* const list = dtype == DataType::kBool      ? "bool_values"
                           : dtype == DataType::kFloat64 ? "fp64_values"
                           : IsFloat(dtype)              ? "fp32_values"
                           : dtype == DataType::kInt64   ? "int64_values"
                                                         : "int32_values";
  Attributes spelled;
  for (const auto& [name, value] : node.attributes) {
    if (name != "values") spelled.Set(name, value);
  }
  for (const auto& [name, value] : node.attributes) {
    if (name == "values") spelled.Set(list, value);
  }
  node.attributes = std::move(spelled);
  SetDefault(node, "dtype", int64_t{CodeOf(dtype)});
}

class Speller {
 public:
  explicit Speller(Graph& graph) : graph_(graph), uses_(CountUses(graph)) {}

  void Spell(Block& block) {
    std::vector<Node> nodes;
    nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      if (node.type.starts_with("pir.")) {
        Fail(ErrorCode::kUnsupported, "{} has no form in ProgramDesc", node.source_type);
      }
      if (node.type.starts_with("paddle.")) node.type = node.source_type;
      for (Block& body : node.blocks) Spell(body);
      SpellSlots(node);
      SpellAttributes(node);
      nodes.push_back(std::move(node));
      if (nodes.back().type == "shape") AppendCast(nodes);
    }
    block.nodes = std::move(nodes);
  }

 private:
  void SpellSlots(Node& node) {
    for (const ValueId value : node.outputs["Intermediate"]) {
      if (uses_[value] == 0) continue;
      Fail(ErrorCode::kUnsupported, "the model reads an intermediate result of {}",
           node.source_type);
    }
    node.outputs.Set("Intermediate", {});
    for (const auto& row : kListSlots) {
      if (row.type == node.type && node.inputs[row.tensor].size() > 1) {
        MoveSlot(node.inputs, row.tensor, row.list);
      }
    }
    if (node.type.starts_with("arg_")) MoveSlot(node.inputs, "AxisTensor", "axis");
    for (const auto& row : kSideOutputs) {
      if (row.type != node.type) continue;
      for (const char* slot : row.slots) {
        if (slot == nullptr || !node.outputs[slot].empty()) continue;
        node.outputs.Set(slot, std::vector{graph_.Add({.name = node.type + "." + slot})});
      }
    }
  }

  void SpellAttributes(Node& node) const {
    const ValueId x = node.inputs.Single("X");
    const ValueId out = node.outputs.Single("Out");
    if (node.type == "cast" && x != kNoValue) {
      SetDefault(node, "in_dtype", int64_t{CodeOf(graph_.values[x].dtype)});
    } else if (node.type == "clip") {
      SetDefault(node, "min", -std::numeric_limits<double>::infinity());
      SetDefault(node, "max", std::numeric_limits<double>::infinity());
    } else if (node.type == "unpool") {
      SetDefault(node, "unpooling_type", std::string("max"));
    } else if (node.type == "assign_value" && out != kNoValue) {
      SpellValues(node, graph_.values[out].dtype);
    }
  }

  // ProgramDesc's `shape` only gives int32.
  void AppendCast(std::vector<Node>& nodes) {
    Node& shape = nodes.back();
    const int64_t int32 = CodeOf(DataType::kInt32);
    const int64_t wanted = shape.attributes.Get("dtype", int32);
    const ValueId out = shape.outputs.Single("Out");
    if (wanted == int32 || out == kNoValue) return;
    const ValueId narrow =
        graph_.Add({.name = "shape", .dtype = DataType::kInt32, .shape = graph_.values[out].shape});
    Node cast = {"cast", "cast", {{"X", {narrow}}}, {{"Out", {out}}}};
    cast.attributes.Set("in_dtype", int32);
    cast.attributes.Set("out_dtype", wanted);
    shape.attributes = {};
    shape.outputs = {{"Out", {narrow}}};
    nodes.push_back(std::move(cast));
  }

  Graph& graph_;
  const std::vector<int> uses_;
};

}  // namespace

void SpellForPaddle(Graph& graph) { Speller(graph).Spell(graph.main); }

}  // namespace scull::io
