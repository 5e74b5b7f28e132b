#include "paddle/fluid/inference/passes/images.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/platform/contains.h"

namespace scull::passes {
namespace {

const char* CountKey(ChainPart part) { return part == ChainPart::kTerms ? "terms" : "layers"; }

// The key for the same thing `shift` places on, if it belongs to that part of a chain.
std::optional<std::string> Moved(const std::string& key, ChainPart part, int shift) {
  constexpr std::string_view kOfTerms[] = {"Input",  "Gate", "gate_offset",
                                           "repeat", "adds", "planar"};
  const size_t dot = key.find('.');
  if (dot == std::string::npos) return std::nullopt;
  const std::string name = key.substr(0, dot);
  if (Contains(kOfTerms, name) != (part == ChainPart::kTerms)) return std::nullopt;
  return PartKey(name, std::atoll(key.c_str() + dot + 1) + shift);
}

}  // namespace

const Shape* ImageShape(const Graph& graph, ValueId value) {
  if (value == kNoValue || graph.values[value].layout != Layout::kChannelsLast) return nullptr;
  return &graph.values[value].shape;
}

std::optional<std::vector<float>> PerChannel(const Tensor* constant, int axis, int channel_axis,
                                             int64_t channels) {
  if (constant == nullptr || constant->dtype() != DataType::kFloat32) return std::nullopt;
  const int rank = constant->rank();
  const int first = axis == -1 || rank == 4 ? 4 - rank : axis;
  if (first < 0 || first > 4 - rank) return std::nullopt;
  const std::span<const float> values = constant->values<float>();
  if (values.size() == 1) return std::vector<float>(channels, values[0]);
  const int own_axis = channel_axis - first;
  if (own_axis < 0 || own_axis >= rank || constant->dim(own_axis) != channels ||
      constant->numel() != channels) {
    return std::nullopt;
  }
  return std::vector<float>(values.begin(), values.end());
}

Tensor TensorOf(const std::vector<float>& values) {
  Tensor tensor(DataType::kFloat32, {std::ssize(values)});
  std::copy(values.begin(), values.end(), tensor.data<float>());
  return tensor;
}

Ints FourPaddings(const Attributes& attributes) {
  const Ints given = attributes.Get<Ints>("paddings", {0, 0});
  return given.size() == 2 ? Ints{given[0], given[0], given[1], given[1]} : given;
}

bool Within(const Ints& values, size_t count, int64_t least, int64_t most) {
  const auto fits = [&](int64_t value) { return value >= least && value <= most; };
  return values.size() == count && std::all_of(values.begin(), values.end(), fits);
}

std::optional<Ints> RepeatsOf(const Node& node) {
  const bool v2 = node.type == "nearest_interp_v2";
  if ((!v2 && node.type != "nearest_interp") || !HasOnlyInputs(node, {"X"}) ||
      node.attributes.Get("align_corners", true)) {
    return std::nullopt;
  }
  const std::vector<double> scales = v2 ? node.attributes.Get<std::vector<double>>("scale", {})
                                        : std::vector(2, node.attributes.Get("scale", 0.0));
  // With any other factor, the rounding of its reciprocal would decide which pixel is nearest.
  const auto exact = [](double scale) {
    int exponent = 0;
    return scale >= 1 && scale <= 1024 && std::frexp(scale, &exponent) == 0.5;
  };
  if (scales.size() != 2 || !exact(scales[0]) || !exact(scales[1])) return std::nullopt;
  return Ints{static_cast<int64_t>(scales[0]), static_cast<int64_t>(scales[1])};
}

bool IsGlobalPool(const Node& node) {
  const Attributes& attributes = node.attributes;
  return node.type == "pool2d" && HasOnlyInputs(node, {"X"}) &&
         (attributes.Get("global_pooling", false) ||
          (attributes.Get("adaptive", false) && attributes.Get<Ints>("ksize", {}) == Ints{1, 1}));
}

Node ChainOf(ValueId input) {
  Node chain = {.type = "conv_chain", .inputs = {{"Input.0", {input}}}};
  chain.attributes.Set("terms", int64_t{1});
  return chain;
}

int Count(const Node& chain, ChainPart part) { return chain.attributes.Get(CountKey(part), 0); }

void Append(const Node& from, ChainPart part, Node& to) {
  const int shift = Count(to, part);
  for (const auto& slot : from.inputs) {
    if (const auto key = Moved(slot.name, part, shift)) to.inputs.Set(*key, slot.values);
  }
  for (const auto& attribute : from.attributes) {
    if (const auto key = Moved(attribute.first, part, shift))
      to.attributes.Set(*key, attribute.second);
  }
  to.attributes.Set(CountKey(part), int64_t{shift} + Count(from, part));
}

bool HasPlainInput(const Node& chain) {
  return Count(chain, ChainPart::kTerms) == 1 && chain.inputs["Gate.0"].empty() &&
         !chain.attributes.Has("repeat.0") && !chain.attributes.Has("planar.0");
}

void Replace(Node& node, Node fused) {
  // A long chain is named by its ends.
  std::string& name = fused.source_type;
  if (std::count(name.begin(), name.end(), '+') >= 2)
    name = name.substr(0, name.find('+')) + "+...";
  const size_t last = node.source_type.rfind('+') + 1;
  name += (name.empty() ? "" : "+") + node.source_type.substr(last);
  fused.outputs = {};
  fused.outputs.Set("Out", node.outputs[node.type == "batch_norm" ? "Y" : "Out"]);
  node = std::move(fused);
}

}  // namespace scull::passes
