// Convolutions become conv_chain nodes, which work channels-last, and so does whatever follows them
// and can. Each such result is transposed back, which costs nothing unless something still reads
// it.
#include <algorithm>
#include <map>

#include "paddle/fluid/inference/passes/chain_layer.h"
#include "paddle/fluid/platform/contains.h"

namespace scull::passes {
namespace {

// With so few channels, a chain interleaves the planes itself as it reads them.
constexpr int64_t kMostPlanes = 4;

// An operator on the image X that keeps its channels.
struct Follower {
  std::string_view type;
  const char* layout_attribute = nullptr;
  const char* out = "Out";
  bool resizes = false;
};

// clang-format off
constexpr Follower kFollowers[] = {
    {"abs"}, {"clip"}, {"dropout"}, {"exp"}, {"gelu"}, {"hard_sigmoid"}, {"hard_swish"},
    {"leaky_relu"}, {"relu"}, {"relu6"}, {"scale"}, {"sigmoid"}, {"silu"}, {"sqrt"}, {"square"},
    {"swish"}, {"tanh"},
    {"batch_norm", "data_layout", "Y"},
    {"prelu", "data_format"},
    {"pool2d", "data_format", "Out", true},
    {"bilinear_interp", "data_layout", "Out", true},
    {"bilinear_interp_v2", "data_layout", "Out", true},
    {"nearest_interp", "data_layout", "Out", true},
    {"nearest_interp_v2", "data_layout", "Out", true}};
// clang-format on

constexpr std::string_view kBinary[] = {"elementwise_add", "elementwise_sub", "elementwise_mul",
                                        "elementwise_div", "elementwise_max", "elementwise_min"};

bool IsChannelsFirst(const Node& node, const char* attribute) {
  const auto layout = node.attributes.Get<std::string>(attribute, "NCHW");
  return layout == "NCHW" || layout == "AnyLayout";
}

class Converter {
 public:
  Converter(Graph& graph, const std::vector<int>& uses, bool many_convolutions)
      : graph_(graph), uses_(uses), many_convolutions_(many_convolutions) {}

  void Add(Node node) {
    if (!Convolution(node) && !Follow(node) && !Binary(node) && !Concat(node)) {
      nodes_.push_back(std::move(node));
    }
  }
  std::vector<Node> Finish() { return std::move(nodes_); }

 private:
  bool Convolution(const Node& node) {
    std::optional<PackableConv> conv = AsChainLayer(graph_, node);
    if (!conv || !(many_convolutions_ || conv->worth_it_alone || conv->channels_last)) return false;
    const ValueId given = node.inputs.Single("Input");
    ValueId input = conv->channels_last ? given : Twin(given);
    const bool planar = input == kNoValue && conv->in_channels <= kMostPlanes;
    if (planar) {
      input = given;
    } else if (input == kNoValue) {
      input = twins_[given] = NewImage(given, Unknown(conv->in_channels));
      Transpose(node.source_type, given, input, {0, 2, 3, 1});
    }
    Append(ChainOf(input), ChainPart::kTerms, conv->chain);
    if (planar) conv->chain.attributes.Set("planar.0", true);

    const Shape* const known = planar ? nullptr : ImageShape(graph_, input);
    Shape shape = known != nullptr ? *known : Unknown(0);
    for (int axis = 1; axis < 3; ++axis)
      shape[axis] = Resized(shape[axis], conv->resizing[axis - 1]);
    shape[3] = conv->out_channels;
    conv->chain.outputs.Set("Out", node.outputs["Output"]);
    if (!conv->channels_last) return Emit(std::move(conv->chain), "Out", shape);
    Value& out = graph_.values[node.outputs.Single("Output")];
    out.layout = Layout::kChannelsLast;
    out.shape = shape;
    nodes_.push_back(std::move(conv->chain));
    return true;
  }

  bool Follow(const Node& node) {
    const auto* const follower =
        std::find_if(std::begin(kFollowers), std::end(kFollowers),
                     [&](const Follower& f) { return f.type == node.type; });
    const ValueId x = Twin(node.inputs.Single("X"));
    if (follower == std::end(kFollowers) || x == kNoValue ||
        node.attributes.Get<std::string>("mode", "") == "element") {
      return false;
    }
    // In another layout, other elements would be dropped.
    if (node.type == "dropout" && !node.attributes.Get("is_test", false)) return false;
    Node moved = node;
    moved.inputs.Set("X", {&x, 1});
    if (const char* attribute = follower->layout_attribute) {
      if (!IsChannelsFirst(node, attribute)) return false;
      moved.attributes.Set(attribute, std::string("NHWC"));
    }
    Shape shape = graph_.values[x].shape;
    for (int axis = 1; follower->resizes && axis < 3; ++axis) {
      shape[axis] = IsGlobalPool(node) ? 1 : NewSize();
    }
    return Emit(std::move(moved), follower->out, shape);
  }

  bool Binary(const Node& node) {
    if (!Contains(kBinary, node.type)) return false;
    ValueId operands[] = {Twin(node.inputs.Single("X")), Twin(node.inputs.Single("Y"))};
    const int image = operands[0] != kNoValue ? 0 : 1;
    if (operands[image] == kNoValue) return false;
    Shape shape = graph_.values[operands[image]].shape;
    if (operands[1 - image] == kNoValue) {
      const ValueId other = node.inputs.Single(image == 0 ? "Y" : "X");
      if (other == kNoValue || !graph_.values[other].constant.defined()) return false;
      const auto values =
          PerChannel(&graph_.values[other].constant, node.attributes.Get("axis", -1), 1, shape[3]);
      if (!values) return false;
      operands[1 - image] =
          graph_.Add({.name = graph_.values[other].name, .constant = TensorOf(*values)});
    } else {
      const Shape& other = graph_.values[operands[1]].shape;
      if (other[3] != shape[3] && other[3] != 1 && shape[3] != 1) return false;
      for (int axis = 0; axis < 4; ++axis) {
        if (other[axis] == 1 || other[axis] == shape[axis]) continue;
        shape[axis] = shape[axis] == 1 ? other[axis] : NewSize();
      }
    }
    Node moved = node;
    moved.inputs.Set("X", {&operands[0], 1});
    moved.inputs.Set("Y", {&operands[1], 1});
    moved.attributes.Set("axis", int64_t{-1});
    return Emit(std::move(moved), "Out", shape);
  }

  bool Concat(const Node& node) {
    if (node.type != "concat" || !HasOnlyInputs(node, {"X"})) return false;
    const int axis = node.attributes.Get("axis", 0);
    std::vector<ValueId> parts;
    int64_t channels = 0;
    for (const ValueId part : node.inputs["X"]) {
      if (parts.emplace_back(Twin(part)) == kNoValue) return false;
      channels += graph_.values[parts.back()].shape[3];
    }
    if (parts.empty() || (axis != 1 && axis != -3)) return false;
    Node moved = node;
    moved.inputs.Set("X", parts);
    moved.attributes.Set("axis", int64_t{3});
    return Emit(std::move(moved), "Out",
                graph_.values[parts[0]].shape.Slice(0, 3).Append({channels}));
  }

  // Adds a node whose output in `slot` is now channels-last, unless another of its outputs is read.
  bool Emit(Node node, std::string_view slot, const Shape& shape) {
    const ValueId declared = node.outputs.Single(slot);
    for (const auto& outputs : node.outputs) {
      const auto read = [&](ValueId value) { return value != declared && uses_[value] > 0; };
      if (std::any_of(outputs.values.begin(), outputs.values.end(), read)) return false;
    }
    if (declared == kNoValue) return false;
    const ValueId twin = twins_[declared] = NewImage(declared, shape);
    node.outputs.Set(slot, {&twin, 1});
    nodes_.push_back(std::move(node));
    Transpose("transpose2", twin, declared, {0, 3, 1, 2});
    return true;
  }

  void Transpose(const std::string& source_type, ValueId from, ValueId to, const Ints& order) {
    nodes_.push_back({"transpose2", source_type, {{"X", {from}}}, {{"Out", {to}}}});
    nodes_.back().attributes.Set("axis", order);
  }

  ValueId Twin(ValueId declared) const {
    const auto found = twins_.find(declared);
    return found != twins_.end() ? found->second : kNoValue;
  }
  ValueId NewImage(ValueId declared, const Shape& shape) {
    return graph_.Add({graph_.values[declared].name, ValueKind::kTensor, Layout::kChannelsLast,
                       DataType::kFloat32, shape});
  }

  // Each block's names differ from those of all others, since each takes a value's number.
  int64_t NewSize() { return -int64_t{graph_.Add({})} - 2; }
  Shape Unknown(int64_t channels) { return {NewSize(), NewSize(), NewSize(), channels}; }
  int64_t Resized(int64_t size, const Ints& resizing) {
    if (resizing.empty()) return size;
    const auto known = resized_.try_emplace({size, resizing}, 0);
    return known.second ? known.first->second = NewSize() : known.first->second;
  }

  Graph& graph_;
  const std::vector<int>& uses_;
  bool many_convolutions_;
  std::vector<Node> nodes_;
  std::map<ValueId, ValueId> twins_;
  std::map<std::pair<int64_t, Ints>, int64_t> resized_;
};

void Convert(Graph& graph, Block& block, const std::vector<int>& uses) {
  int convolutions = 0;
  for (Node& node : block.nodes) {
    for (Block& body : node.blocks) Convert(graph, body, uses);
    if (AsChainLayer(graph, node)) ++convolutions;
  }
  if (convolutions == 0) return;
  Converter converter(graph, uses, convolutions > 1);
  for (Node& node : block.nodes) converter.Add(std::move(node));
  block.nodes = converter.Finish();
}

}  // namespace

void ChannelsLast(Graph& graph, const Registry& registry, Place device) {
  if (device.is_cpu() && registry.Has("conv_chain") && registry.Has("transpose2")) {
    Convert(graph, graph.main, CountUses(graph));
    RemoveUnused(graph);
  }
}

}  // namespace scull::passes
