// Narrow convolutions of one image, each with its bias, become one whose result is sliced. Apart,
// each would read the whole image to fill a few lanes.
#include <algorithm>
#include <cstring>
#include <map>

#include "paddle/fluid/inference/passes/chain_layer.h"

namespace scull::passes {
namespace {

constexpr int64_t kMostChannels = 32;

struct Head {
  const Node* conv;
  Node* add;
  Tensor filter;
  std::vector<float> bias;
};

std::optional<Head> AsHead(const Rewriter& rewriter, Node& add) {
  if (add.type != "elementwise_add" || add.outputs.Single("Out") == kNoValue) return std::nullopt;
  const Node* const conv = rewriter.SoleProducer(add.inputs.Single("X"), "conv2d");
  const auto layer = conv != nullptr ? AsChainLayer(rewriter.graph(), *conv) : std::nullopt;
  if (!layer || layer->channels_last || conv->attributes.Get("groups", 1) != 1) return std::nullopt;
  auto bias = PerChannel(rewriter.Constant(add.inputs.Single("Y")), add.attributes.Get("axis", -1),
                         1, layer->out_channels);
  if (!bias) return std::nullopt;
  return Head{conv, &add, *rewriter.Constant(conv->inputs.Single("Filter")), std::move(*bias)};
}

bool HaveOneWindow(const Head& a, const Head& b) {
  const Attributes& first = a.conv->attributes;
  const Attributes& second = b.conv->attributes;
  return a.filter.shape().Slice(1, 4) == b.filter.shape().Slice(1, 4) &&
         std::equal(first.begin(), first.end(), second.begin(), second.end());
}

// Makes each head's addition a slice, and returns the two nodes that give what they slice.
std::vector<Node> Merge(Graph& graph, const std::vector<Head>& heads, int64_t channels) {
  Tensor filter(DataType::kFloat32, Shape{channels}.Append(heads[0].filter.shape().Slice(1, 4)));
  std::vector<float> bias;
  const std::string name = graph.values[heads[0].add->outputs.Single("Out")].name;
  const ValueId product = graph.Add({name});
  const ValueId sum = graph.Add({name});
  for (const Head& head : heads) {
    const int64_t first = std::ssize(bias);
    bias.insert(bias.end(), head.bias.begin(), head.bias.end());
    std::memcpy(filter.Slice(first, std::ssize(head.bias)).raw_data(), head.filter.raw_data(),
                head.filter.bytes());
    *head.add = {"slice", head.add->source_type, {{"Input", {sum}}}, head.add->outputs};
    head.add->attributes.Set("axes", Ints{1});
    head.add->attributes.Set("starts", Ints{first});
    head.add->attributes.Set("ends", Ints{std::ssize(bias)});
  }
  Node conv = *heads[0].conv;
  const ValueId weights = graph.Add({.name = name, .constant = filter});
  const ValueId offsets = graph.Add({.name = name, .constant = TensorOf(bias)});
  conv.inputs.Set("Filter", {&weights, 1});
  conv.outputs = {{"Output", {product}}};
  Node add = {"elementwise_add",
              heads[0].add->source_type,
              {{"X", {product}}, {"Y", {offsets}}},
              {{"Out", {sum}}}};
  add.attributes.Set("axis", int64_t{1});
  return {conv, add};
}

}  // namespace

void FuseConvHeads(Graph& graph, const Registry& registry, Place /*device*/) {
  if (!registry.Has("slice")) return;
  std::map<ValueId, std::vector<Head>> by_image;
  const Rewriter rewriter(graph, registry);
  for (Node& node : graph.main.nodes) {
    std::optional<Head> head = AsHead(rewriter, node);
    if (!head || std::ssize(head->bias) >= kMostChannels) continue;
    std::vector<Head>& heads = by_image[head->conv->inputs.Single("Input")];
    if (heads.empty() || HaveOneWindow(heads[0], *head)) heads.push_back(std::move(*head));
  }

  std::map<const Node*, std::vector<Node>> inserted;
  for (const auto& entry : by_image) {
    const std::vector<Head>& heads = entry.second;
    int64_t channels = 0;
    for (const Head& head : heads) channels += std::ssize(head.bias);
    if (heads.size() < 2 || channels > kMostChannels) continue;
    inserted[heads[0].add] = Merge(graph, heads, channels);
  }
  if (inserted.empty()) return;
  std::vector<Node> nodes;
  for (Node& node : graph.main.nodes) {
    for (Node& before : inserted[&node]) nodes.push_back(std::move(before));
    nodes.push_back(std::move(node));
  }
  graph.main.nodes = std::move(nodes);
  RemoveUnused(graph);
}

}  // namespace scull::passes
