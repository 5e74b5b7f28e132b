#include "paddle/fluid/inference/passes/attention_pattern.h"

#include <algorithm>

#include "paddle/fluid/inference/passes/sums.h"

namespace scull::passes {
namespace {

// The number in a parameter that is one float32, and that would add no axis to an operand.
std::optional<double> NumberIn(const Rewriter& rewriter, ValueId value) {
  const Tensor* given = rewriter.Constant(value);
  if (given == nullptr || given->dtype() != DataType::kFloat32 || given->numel() != 1 ||
      given->rank() > 1) {
    return std::nullopt;
  }
  return *given->data<float>();
}

// The constant by which a node multiplies X, if that is all it does.
std::optional<double> FactorOf(const Rewriter& rewriter, const Node& node) {
  const Attributes& attributes = node.attributes;
  if (node.type == "scale" && HasOnlyInputs(node, {"X", "ScaleTensor"}) &&
      attributes.Get("bias", 0.0) == 0) {
    if (node.inputs["ScaleTensor"].empty()) return attributes.Get("scale", 1.0);
    return NumberIn(rewriter, node.inputs.Single("ScaleTensor"));
  }
  if (node.type == "dropout" && HasOnlyInputs(node, {"X"}) && attributes.Get("is_test", false) &&
      attributes.Get<std::string>("dropout_implementation", "downgrade_in_infer") ==
          "downgrade_in_infer") {
    const double probability = attributes.Get("dropout_prob", 0.5);
    if (probability >= 0 && probability <= 1) return 1 - probability;
  }
  const bool divides = node.type == "elementwise_div";
  if ((divides || node.type == "elementwise_mul") && IsPlainBinary(node)) {
    const std::optional<double> number = NumberIn(rewriter, node.inputs.Single("Y"));
    if (number) return divides ? 1 / *number : *number;
  }
  return std::nullopt;
}

// alpha left right, where the right factor is seen transposed if `transposed`.
struct Product {
  View left;
  View right;
  double alpha;
};

std::optional<Product> AsProduct(const Rewriter& rewriter, ValueId value, bool transposed) {
  const View result = Trace(rewriter, value);
  const Node* node = rewriter.SoleProducer(result.source, "matmul");
  const bool is_v1 = node != nullptr;
  if (!is_v1) node = rewriter.SoleProducer(result.source, "matmul_v2");
  if (node == nullptr || result.order != kAsItIs || !IsPlainMatmul(*node)) return std::nullopt;
  const Attributes& attributes = node->attributes;
  return Product{Trace(rewriter, node->inputs.Single("X"),
                       attributes.Get(is_v1 ? "transpose_X" : "trans_x", false)),
                 Trace(rewriter, node->inputs.Single("Y"),
                       attributes.Get(is_v1 ? "transpose_Y" : "trans_y", false) != transposed),
                 result.factor * (is_v1 ? attributes.Get("alpha", 1.0) : 1)};
}

}  // namespace

Ints OrderOf(const Node* node) {
  const bool transposes = node != nullptr && HasOnlyInputs(*node, {"X"}) &&
                          (node->type == "transpose" || node->type == "transpose2");
  return transposes ? node->attributes.Get<Ints>("axis", {}) : Ints();
}

View Trace(const Rewriter& rewriter, ValueId value, bool transposed) {
  View view = {value};
  if (transposed) std::swap(view.order[2], view.order[3]);
  // Every transpose starts a search, so a long row of them must not be followed to its end.
  constexpr int kMostSteps = 32;
  for (int step = 0; step < kMostSteps; ++step) {
    const Node* node = rewriter.Producer(view.source);
    if (node == nullptr || rewriter.SoleProducer(view.source, node->type) == nullptr) break;
    const Ints order = OrderOf(node);
    if (std::is_permutation(order.begin(), order.end(), kAsItIs.begin(), kAsItIs.end())) {
      for (int64_t& axis : view.order) axis = order[axis];
    } else if (const auto factor = FactorOf(rewriter, *node)) {
      view.factor *= *factor;
    } else {
      break;
    }
    view.source = node->inputs.Single("X");
  }
  return view;
}

std::optional<Attention> AsAttention(const Rewriter& rewriter, ValueId value) {
  const std::optional<Product> mix = AsProduct(rewriter, value, /*transposed=*/false);
  if (!mix || mix->left.order != kAsItIs) return std::nullopt;
  const Node* softmax = rewriter.SoleProducer(mix->left.source, "softmax");
  if (softmax == nullptr || !HasOnlyInputs(*softmax, {"X"})) return std::nullopt;
  if (const int axis = softmax->attributes.Get("axis", -1); axis != -1 && axis != 3)
    return std::nullopt;

  ValueId logits = softmax->inputs.Single("X");
  ValueId mask = kNoValue;
  if (const Node* add = SoleSum(rewriter, logits)) {
    logits = add->inputs.Single("X");
    mask = add->inputs.Single("Y");
    if (!AsProduct(rewriter, logits, /*transposed=*/true)) std::swap(logits, mask);
  }
  const std::optional<Product> scores = AsProduct(rewriter, logits, /*transposed=*/true);
  if (!scores) return std::nullopt;
  const double alpha = scores->alpha * scores->left.factor * scores->right.factor;
  const double beta = mix->alpha * mix->left.factor * mix->right.factor;
  return Attention{{scores->left, scores->right, mix->right}, mask, alpha, beta};
}

}  // namespace scull::passes
