// Gating, upsampling, sums and concatenations of images become the terms of a conv_chain without
// layers. fuse_conv_chain then hands them to the convolution that reads the result.
#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {
namespace {

// A chain without layers that gives `value`: its maker if that is one and `fits`, else a new one.
Node TermsOf(const Rewriter& rewriter, ValueId value, bool (*fits)(const Node&)) {
  const Node* const chain = rewriter.SoleProducer(value, "conv_chain");
  const bool usable = chain != nullptr && Count(*chain, ChainPart::kLayers) == 0 &&
                      Count(*chain, ChainPart::kTerms) < kMostParts && fits(*chain);
  return usable ? *chain : ChainOf(value);
}

bool IsOneTerm(const Node& chain) { return Count(chain, ChainPart::kTerms) == 1; }

bool IsSum(const Node& chain) {
  for (int i = 1; i < Count(chain, ChainPart::kTerms); ++i) {
    if (!chain.attributes.Has(PartKey("adds", i))) return false;
  }
  return true;
}

std::optional<Node> Gated(const Rewriter& rewriter, ValueId image, ValueId gate) {
  const Shape& shape = *ImageShape(rewriter.graph(), gate);
  if (shape[1] != 1 || shape[2] != 1) return std::nullopt;
  Node chain = TermsOf(rewriter, image, [](const Node& terms) {
    return IsOneTerm(terms) && terms.inputs["Gate.0"].empty();
  });
  chain.inputs.Set("Gate.0", {&gate, 1});
  return chain;
}

Node Sum(const Rewriter& rewriter, ValueId x, ValueId y) {
  Node sum = TermsOf(rewriter, x, IsSum);
  const Node other = TermsOf(rewriter, y, IsSum);
  // x + x gate = x (gate + 1).
  for (const auto& [gated, bare] : {std::pair<const Node*, ValueId>(&sum, y), {&other, x}}) {
    if (IsOneTerm(*gated) && gated->inputs.Single("Input.0") == bare &&
        !gated->inputs["Gate.0"].empty() && !gated->attributes.Has("repeat.0")) {
      Node merged = *gated;
      merged.attributes.Set("gate_offset.0", gated->attributes.Get("gate_offset.0", 0.0) + 1);
      return merged;
    }
  }
  const int first = Count(sum, ChainPart::kTerms);
  Append(other, ChainPart::kTerms, sum);
  sum.attributes.Set(PartKey("adds", first), true);
  return sum;
}

std::optional<Node> AsTerms(const Rewriter& rewriter, const Node& node) {
  const ValueId x = node.inputs.Single("X");
  if (node.type == "concat") {
    Node chain = {.type = "conv_chain"};
    for (const ValueId part : node.inputs["X"]) {
      if (Count(chain, ChainPart::kTerms) >= kMostParts) return std::nullopt;
      Append(TermsOf(rewriter, part, [](const Node&) { return true; }), ChainPart::kTerms, chain);
    }
    return chain;
  }
  if (const std::optional<Ints> repeats = RepeatsOf(node)) {
    Node chain = TermsOf(rewriter, x, [](const Node& terms) {
      return IsOneTerm(terms) && !terms.attributes.Has("repeat.0");
    });
    chain.attributes.Set("repeat.0", *repeats);
    return chain;
  }
  const ValueId y = node.inputs.Single("Y");
  const Shape* const x_shape = ImageShape(rewriter.graph(), x);
  const Shape* const y_shape = ImageShape(rewriter.graph(), y);
  if (x_shape == nullptr || y_shape == nullptr || x_shape->back() != y_shape->back())
    return std::nullopt;
  if (node.type == "elementwise_add") return Sum(rewriter, x, y);
  if (node.type != "elementwise_mul") return std::nullopt;
  std::optional<Node> gated = Gated(rewriter, x, y);
  return gated ? gated : Gated(rewriter, y, x);
}

}  // namespace

void FuseConvInput(Rewriter& rewriter, Node& node) {
  if (ImageShape(rewriter.graph(), node.outputs.Single("Out")) == nullptr) return;
  if (std::optional<Node> chain = AsTerms(rewriter, node)) Replace(node, std::move(*chain));
}

}  // namespace scull::passes
