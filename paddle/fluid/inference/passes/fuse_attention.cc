// Self-attention as Paddle saves it -> self_attention, which stores neither scores nor transposes:
//
//   transpose(matmul(softmax(matmul(Q, K^T) + mask), V))
//
// The mask is optional, and Q, K and the scores may be scaled. Q, K and V are either three slices
// of one transposed tensor, or three projections of one input, which then become one projection.
// The reshapes on either side cost nothing and stay, so that no size has to be known here.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

using Ints = std::vector<int64_t>;

const Ints kAsItIs = {0, 1, 2, 3};
const Ints kHeadsAndPositionsSwapped = {0, 2, 1, 3};

// A list of integers, from the slots that override the attribute if there are any. Empty unless it
// is constant.
Ints ConstantInts(const Rewriter& rewriter, const Node& node, const char* attribute,
                  const char* tensor, const char* list) {
  for (const char* slot : {list, tensor, attribute}) {
    if (node.inputs[slot].empty()) continue;
    Ints numbers;
    for (const ValueId value : node.inputs[slot]) {
      const Tensor* given = rewriter.Constant(value);
      if (given == nullptr) return {};
      if (given->dtype() != DataType::kInt32 && given->dtype() != DataType::kInt64) return {};
      VisitType<int32_t, int64_t>(given->dtype(), [&]<typename T>() {
        numbers.insert(numbers.end(), given->values<T>().begin(), given->values<T>().end());
      });
    }
    return numbers;
  }
  return node.attributes.Get<Ints>(attribute, {});
}

// Empty for any node but a transpose.
Ints OrderOf(const Node* node) {
  const bool transposes = node != nullptr && HasOnlyInputs(*node, {"X"}) &&
                          (node->type == "transpose" || node->type == "transpose2");
  return transposes ? node->attributes.Get<Ints>("axis", {}) : Ints();
}

// The constant by which a node multiplies, if that is all it does.
std::optional<double> FactorOf(const Rewriter& rewriter, const Node* scale) {
  if (scale == nullptr || !HasOnlyInputs(*scale, {"X", "ScaleTensor"}) ||
      scale->attributes.Get("bias", 0.0) != 0) {
    return std::nullopt;
  }
  if (scale->inputs["ScaleTensor"].empty()) return scale->attributes.Get("scale", 1.0);
  const Tensor* given = rewriter.Constant(scale->inputs.Single("ScaleTensor"));
  if (given == nullptr || given->dtype() != DataType::kFloat32 || given->numel() != 1) {
    return std::nullopt;
  }
  return *given->data<float>();
}

// A value of rank 4 as `factor` times `source`, with the source's axes in that order.
struct View {
  ValueId source;
  Ints order = kAsItIs;
  double factor = 1;
};

// Looks through the scales and transposes that nothing else reads.
View Trace(const Rewriter& rewriter, ValueId value, bool transposed = false) {
  View view = {value};
  if (transposed) std::swap(view.order[2], view.order[3]);
  for (const Node* node = nullptr; (node = rewriter.Producer(view.source)) != nullptr;) {
    if (rewriter.SoleProducer(view.source, node->type) == nullptr) break;
    const Ints order = OrderOf(node);
    if (std::is_permutation(order.begin(), order.end(), kAsItIs.begin(), kAsItIs.end())) {
      for (int64_t& axis : view.order) axis = order[axis];
    } else if (const auto factor = FactorOf(rewriter, node->type == "scale" ? node : nullptr)) {
      view.factor *= *factor;
    } else {
      break;
    }
    view.source = node->inputs.Single("X");
  }
  return view;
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

struct Attention {
  std::array<View, 3> qkv;
  ValueId mask = kNoValue;
  double alpha = 1;
};

// The attention whose result, [B, heads, L, d], is `value`.
std::optional<Attention> AsAttention(const Rewriter& rewriter, ValueId value) {
  const std::optional<Product> mix = AsProduct(rewriter, value, /*transposed=*/false);
  if (!mix || mix->left.order != kAsItIs || mix->alpha * mix->left.factor * mix->right.factor != 1)
    return std::nullopt;
  const Node* softmax = rewriter.SoleProducer(mix->left.source, "softmax");
  if (softmax == nullptr || !HasOnlyInputs(*softmax, {"X"})) return std::nullopt;
  if (const int axis = softmax->attributes.Get("axis", -1); axis != -1 && axis != 3)
    return std::nullopt;

  ValueId logits = softmax->inputs.Single("X");
  ValueId mask = kNoValue;
  if (const Node* add = rewriter.SoleProducer(logits, "elementwise_add")) {
    if (!IsPlainBinary(*add)) return std::nullopt;
    logits = add->inputs.Single("X");
    mask = add->inputs.Single("Y");
    if (!AsProduct(rewriter, logits, /*transposed=*/true)) std::swap(logits, mask);
  }
  const std::optional<Product> scores = AsProduct(rewriter, logits, /*transposed=*/true);
  if (!scores) return std::nullopt;
  const double alpha = scores->alpha * scores->left.factor * scores->right.factor;
  if (!std::isnormal(static_cast<float>(alpha))) return std::nullopt;
  return Attention{{scores->left, scores->right, mix->right}, mask, alpha};
}

// The [B, L, 3, heads, d] tensor that Q, K and V are cut from, or else kNoValue.
ValueId SlicedProjection(const Rewriter& rewriter, const std::array<View, 3>& qkv) {
  ValueId whole = kNoValue;
  for (int64_t i = 0; i < 3; ++i) {
    const Node* slice = rewriter.SoleProducer(qkv[i].source, "slice");
    if (slice == nullptr || qkv[i].order != kAsItIs ||
        (i > 0 && slice->inputs.Single("Input") != whole) ||
        slice->attributes.Get<Ints>("axes", {}) != Ints{0} ||
        slice->attributes.Get<Ints>("decrease_axis", {}) != Ints{0} ||
        ConstantInts(rewriter, *slice, "starts", "StartsTensor", "StartsTensorList") != Ints{i} ||
        ConstantInts(rewriter, *slice, "ends", "EndsTensor", "EndsTensorList") != Ints{i + 1}) {
      return kNoValue;
    }
    whole = slice->inputs.Single("Input");
  }
  const Node* transpose = rewriter.Producer(whole);
  return OrderOf(transpose) == Ints{2, 0, 3, 1, 4} ? transpose->inputs.Single("X") : kNoValue;
}

// An fc with constant weights, and the reshape of its columns into heads.
struct Projection {
  bool IsLike(const Projection& other) const {
    return fc->inputs.Single("Input") == other.fc->inputs.Single("Input") &&
           fc->attributes.Get("in_num_col_dims", 1) ==
               other.fc->attributes.Get("in_num_col_dims", 1) &&
           shape == other.shape && weight.shape() == other.weight.shape() &&
           weight.dtype() == other.weight.dtype();
  }

  Node* fc;
  Node* reshape;
  Ints shape;
  Tensor weight;
  Tensor bias;  // undefined if there is none
};

std::optional<Projection> AsProjection(const Rewriter& rewriter, const View& view) {
  if (view.order != kHeadsAndPositionsSwapped ||
      (rewriter.SoleProducer(view.source, "reshape2") == nullptr &&
       rewriter.SoleProducer(view.source, "reshape") == nullptr)) {
    return std::nullopt;
  }
  Node* reshape = rewriter.Producer(view.source);
  const ValueId columns = reshape->inputs.Single("X");
  const Node* fc = rewriter.SoleProducer(columns, "fc");
  if (fc == nullptr || fc->attributes.Get("padding_weights", false) ||
      !fc->attributes.Get<std::string>("activation_type", "").empty()) {
    return std::nullopt;
  }
  const Tensor* weight = rewriter.Constant(fc->inputs.Single("W"));
  if (weight == nullptr || weight->rank() != 2 || weight->numel() == 0) return std::nullopt;
  const int64_t width = weight->dim(1);
  const Tensor* bias = rewriter.Constant(fc->inputs.Single("Bias"));
  if (!fc->inputs["Bias"].empty() &&
      (bias == nullptr || bias->dtype() != weight->dtype() || bias->numel() != width)) {
    return std::nullopt;
  }
  // The last two axes must be exactly the columns, and no other may copy their number.
  Ints shape = ConstantInts(rewriter, *reshape, "shape", "Shape", "ShapeTensor");
  if (shape.size() != 4 || shape[2] <= 0 || width % shape[2] != 0 || width / shape[2] != shape[3] ||
      (shape[0] != 0 && shape[1] == 0)) {
    return std::nullopt;
  }
  return Projection{rewriter.Producer(columns), reshape, std::move(shape), *weight,
                    bias != nullptr ? *bias : Tensor()};
}

// Three matrices of `rows` x `like`'s columns side by side. An undefined one is zeros.
Tensor SideBySide(const std::array<Tensor, 3>& parts, int64_t rows, const Tensor& like) {
  Tensor whole(like.dtype(), {rows, 3 * like.columns()});
  const int64_t bytes = like.columns() * SizeOf(like.dtype());
  std::byte* to = whole.raw_data();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : parts) {
      to = part.defined() ? std::copy_n(part.raw_data() + row * bytes, bytes, to)
                          : std::fill_n(to, bytes, std::byte{0});
    }
  }
  return whole;
}

// Widens Q's projection to give [B, L, 3 heads, d], and returns that. If it cannot, kNoValue.
ValueId MergeProjections(Rewriter& rewriter, const std::array<View, 3>& qkv) {
  std::optional<Projection> q = AsProjection(rewriter, qkv[0]);
  const std::optional<Projection> k = AsProjection(rewriter, qkv[1]);
  const std::optional<Projection> v = AsProjection(rewriter, qkv[2]);
  if (!q || !k || !v || !q->IsLike(*k) || !q->IsLike(*v)) return kNoValue;

  const ValueId weight = rewriter.AddConstant(
      "fused weight", SideBySide({q->weight, k->weight, v->weight}, q->weight.dim(0), q->weight));
  const ValueId bias =
      rewriter.AddConstant("fused bias", SideBySide({q->bias, k->bias, v->bias}, 1, q->weight));
  q->fc->inputs.Set("W", {&weight, 1});
  q->fc->inputs.Set("Bias", {&bias, 1});
  q->shape[2] *= 3;
  q->reshape->attributes.Set("shape", q->shape);
  q->reshape->inputs = {{"X", {q->reshape->inputs.Single("X")}}};
  return qkv[0].source;
}

}  // namespace

void FuseAttention(Rewriter& rewriter, Node& node) {
  if (OrderOf(&node) != kHeadsAndPositionsSwapped || !rewriter.CanRun("self_attention")) return;
  const std::optional<Attention> attention = AsAttention(rewriter, node.inputs.Single("X"));
  if (!attention) return;
  ValueId qkv = SlicedProjection(rewriter, attention->qkv);
  if (qkv == kNoValue) qkv = MergeProjections(rewriter, attention->qkv);
  if (qkv == kNoValue) return;

  Node fused = {.type = "self_attention",
                .source_type = "matmul+softmax+matmul+" + node.source_type,
                .inputs = {{"QKV", {qkv}}},
                .outputs = node.outputs};
  if (attention->mask != kNoValue) fused.inputs.Set("Mask", {&attention->mask, 1});
  fused.attributes.Set("alpha", attention->alpha);
  node = std::move(fused);
}

}  // namespace scull::passes
