// Self-attention as Paddle saves it -> self_attention, which stores neither scores nor transposes:
//
//   transpose(matmul(softmax(matmul(Q, K^T) + mask), V))
//
// The mask is optional, and any of these may be scaled. Q, K and V are either parts of one tensor,
// or three projections of one input, which then become one projection. The reshapes on either side
// cost nothing and stay, so that no size has to be known here.
#include <algorithm>
#include <cmath>

#include "paddle/fluid/inference/passes/attention_pattern.h"

namespace scull::passes {
namespace {

using Views = std::array<View, 3>;

const Ints kHeadsAndPositionsSwapped = {0, 2, 1, 3};

// Empty unless it is a parameter of integers.
Ints IntsIn(const Rewriter& rewriter, ValueId value) {
  const Tensor* given = rewriter.Constant(value);
  if (given == nullptr) return {};
  if (given->dtype() != DataType::kInt32 && given->dtype() != DataType::kInt64) return {};
  Ints numbers;
  VisitType<int32_t, int64_t>(given->dtype(), [&]<typename T>() {
    numbers.assign(given->values<T>().begin(), given->values<T>().end());
  });
  return numbers;
}

// A list of integers, from the slots that override the attribute if there are any. Empty unless it
// is constant.
Ints ConstantInts(const Rewriter& rewriter, const Node& node, const char* attribute,
                  const char* tensor, const char* list) {
  for (const char* slot : {list, tensor, attribute}) {
    if (node.inputs[slot].empty()) continue;
    Ints numbers;
    for (const ValueId value : node.inputs[slot]) {
      const Ints given = IntsIn(rewriter, value);
      if (given.empty()) return {};
      numbers.insert(numbers.end(), given.begin(), given.end());
    }
    return numbers;
  }
  return node.attributes.Get<Ints>(attribute, {});
}

// The node of one of those types whose outputs are just these three. Otherwise null.
const Node* CutterOf(const Rewriter& rewriter, const Views& parts,
                     std::initializer_list<std::string_view> types) {
  const Node* node = rewriter.Producer(parts[0].source);
  if (node == nullptr || std::count(types.begin(), types.end(), node->type) == 0) return nullptr;
  const std::span<const ValueId> outputs = node->outputs[node->type == "unstack" ? "Y" : "Out"];
  const auto is_part = [](ValueId output, const View& part) { return output == part.source; };
  const bool same = std::equal(outputs.begin(), outputs.end(), parts.begin(), parts.end(), is_part);
  return same && HasOnlyInputs(*node, {"X"}) ? node : nullptr;
}

// The tensor of that rank whose last axis is split evenly into those parts, or else kNoValue.
ValueId SplitInThree(const Rewriter& rewriter, const Views& parts, int rank) {
  const Node* split = CutterOf(rewriter, parts, {"split"});
  if (split == nullptr) return kNoValue;
  const int axis = split->attributes.Get("axis", 0);
  const Ints sections = split->attributes.Get<Ints>("sections", {});
  const bool even = split->attributes.Get("num", 0) == 3 ||
                    (sections.size() == 3 && sections == Ints(3, sections[0]));
  return even && (axis == -1 || axis == rank - 1) ? split->inputs.Single("X") : kNoValue;
}

// The tensor whose first axis has those parts as its layers, or else kNoValue.
ValueId Layered(const Rewriter& rewriter, const Views& parts) {
  if (const Node* cutter = CutterOf(rewriter, parts, {"unbind", "unstack"})) {
    return cutter->attributes.Get("axis", 0) == 0 ? cutter->inputs.Single("X") : kNoValue;
  }
  ValueId whole = kNoValue;
  for (int64_t i = 0; i < 3; ++i) {
    const Node* slice = rewriter.SoleProducer(parts[i].source, "slice");
    if (slice == nullptr || (i > 0 && slice->inputs.Single("Input") != whole) ||
        slice->attributes.Get<Ints>("axes", {}) != Ints{0} ||
        slice->attributes.Get<Ints>("decrease_axis", {}) != Ints{0} ||
        ConstantInts(rewriter, *slice, "starts", "StartsTensor", "StartsTensorList") != Ints{i} ||
        ConstantInts(rewriter, *slice, "ends", "EndsTensor", "EndsTensorList") != Ints{i + 1}) {
      return kNoValue;
    }
    whole = slice->inputs.Single("Input");
  }
  return whole;
}

// What a transpose in that order makes `value` of, or else kNoValue.
ValueId Untransposed(const Rewriter& rewriter, ValueId value, const Ints& order) {
  const Node* transpose = rewriter.Producer(value);
  return OrderOf(transpose) == order ? transpose->inputs.Single("X") : kNoValue;
}

// One number of a reshape's shape: a constant, or a value that is known only in a run.
struct Size {
  bool operator==(const Size& other) const = default;

  int64_t number = 0;
  ValueId computed = kNoValue;
};

// Empty if they cannot be told apart.
std::vector<Size> SizesOf(const Rewriter& rewriter, const Node& reshape) {
  std::vector<Size> sizes;
  for (const int64_t number : ConstantInts(rewriter, reshape, "shape", "Shape", "ShapeTensor")) {
    sizes.push_back({.number = number});
  }
  if (!sizes.empty()) return sizes;
  std::span<const ValueId> list = reshape.inputs["ShapeTensor"];
  const Node* stack = rewriter.Producer(reshape.inputs.Single("Shape"));
  if (list.empty() && stack != nullptr && stack->type == "stack") list = stack->inputs["X"];
  for (const ValueId value : list) {
    const Ints numbers = IntsIn(rewriter, value);
    sizes.push_back(numbers.size() == 1 ? Size{.number = numbers[0]} : Size{.computed = value});
  }
  return sizes;
}

// Three like reshapes of columns into [B, L, heads, d].
struct Heads {
  // Whether the last two axes are exactly the columns of a tensor of that rank and width, and no
  // other copies their number.
  bool Cover(int rank, int64_t width) const {
    const int64_t heads = sizes[2].number;
    const int64_t size = sizes[3].number;
    if (sizes[0] != Size{} && sizes[1] == Size{}) return false;
    if (heads == -1 || size == -1) {
      const int64_t given = std::max(heads, size);
      return rank == 3 && sizes[1] == Size{} && given > 0 && width % given == 0;
    }
    return heads > 0 && width % heads == 0 && width / heads == size;
  }

  // Makes Q's reshape give [B, L, 3 heads, d] from `joined`.
  void Widen(Rewriter& rewriter, ValueId joined) {
    if (sizes[2].number > 0) sizes[2].number *= 3;
    std::vector<ValueId> list;
    Ints shape;
    for (const Size& size : sizes) shape.push_back(size.number);
    if (sizes[0].computed != kNoValue || sizes[1].computed != kNoValue) {
      for (const Size& size : sizes) {
        Tensor number(DataType::kInt64, {1});
        *number.data<int64_t>() = size.number;
        list.push_back(size.computed != kNoValue ? size.computed
                                                 : rewriter.AddConstant("fused size", number));
      }
    }
    reshape->attributes.Set("shape", shape);
    reshape->inputs = {{"X", {joined}}};
    reshape->inputs.Set("ShapeTensor", list);
  }

  Node* reshape = nullptr;  // Q's
  std::vector<Size> sizes;
  Views columns;
};

std::optional<Heads> AsHeads(const Rewriter& rewriter, const Views& qkv) {
  Heads heads = {.reshape = rewriter.Producer(qkv[0].source)};
  for (int i = 0; i < 3; ++i) {
    const Node* reshape = rewriter.SoleProducer(qkv[i].source, "reshape2");
    if (reshape == nullptr) reshape = rewriter.SoleProducer(qkv[i].source, "reshape");
    if (reshape == nullptr) return std::nullopt;
    const std::vector<Size> sizes = SizesOf(rewriter, *reshape);
    heads.columns[i] = Trace(rewriter, reshape->inputs.Single("X"));
    if (sizes.size() != 4 || (i > 0 && sizes != heads.sizes) || heads.columns[i].order != kAsItIs) {
      return std::nullopt;
    }
    heads.sizes = sizes;
  }
  return heads;
}

// An fc with constant weights.
struct Projection {
  bool IsLike(const Projection& other) const {
    return fc->inputs.Single("Input") == other.fc->inputs.Single("Input") &&
           fc->attributes.Get("in_num_col_dims", 1) ==
               other.fc->attributes.Get("in_num_col_dims", 1) &&
           weight.shape() == other.weight.shape() && weight.dtype() == other.weight.dtype() &&
           dtype == other.dtype;
  }

  Node* fc;
  int rank;  // of its result
  Tensor weight;
  Tensor scales;   // undefined unless the weight is quantised
  Tensor bias;     // undefined if there is none
  DataType dtype;  // of its result
};

std::optional<Projection> AsProjection(const Rewriter& rewriter, ValueId columns) {
  const Node* fc = rewriter.SoleProducer(columns, "fc");
  if (fc == nullptr || fc->attributes.Get("padding_weights", false) ||
      !fc->attributes.Get<std::string>("activation_type", "").empty()) {
    return std::nullopt;
  }
  const ValueId w = fc->inputs.Single("W");
  const Tensor* weight = rewriter.Constant(w);
  if (weight == nullptr || weight->rank() != 2 || weight->numel() == 0) return std::nullopt;
  const DataType dtype = rewriter.TypeOf(w);
  const int64_t width = weight->dim(1);
  const Tensor* bias = rewriter.Constant(fc->inputs.Single("Bias"));
  if (!fc->inputs["Bias"].empty() &&
      (bias == nullptr || bias->dtype() != dtype || bias->numel() != width)) {
    return std::nullopt;
  }
  const int row_dims = fc->attributes.Get("in_num_col_dims", 1);
  const ValueId input = fc->inputs.Single("Input");
  if (input == kNoValue) return std::nullopt;
  const int rank = row_dims < 0 ? rewriter.graph().values[input].shape.rank() : row_dims + 1;
  return Projection{rewriter.Producer(columns),         rank, *weight, rewriter.Scales(w),
                    bias != nullptr ? *bias : Tensor(), dtype};
}

// Three matrices of that type and shape side by side. An undefined one is zeros.
Tensor SideBySide(const std::array<Tensor, 3>& parts, DataType dtype, int64_t rows,
                  int64_t columns) {
  Tensor whole(dtype, {rows, 3 * columns});
  const int64_t bytes = columns * SizeOf(dtype);
  std::byte* to = whole.raw_data();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : parts) {
      to = part.defined() ? std::copy_n(part.raw_data() + row * bytes, bytes, to)
                          : std::fill_n(to, bytes, std::byte{0});
    }
  }
  return whole;
}

// The columns of Q, K and V side by side: what they were split from, or else Q's projection, which
// is widened. If there is no such thing, kNoValue.
ValueId JoinColumns(Rewriter& rewriter, const Heads& heads) {
  if (const Node* split = CutterOf(rewriter, heads.columns, {"split"})) {
    const std::optional<Projection> all = AsProjection(rewriter, split->inputs.Single("X"));
    const bool fits =
        all && all->weight.dim(1) % 3 == 0 && heads.Cover(all->rank, all->weight.dim(1) / 3);
    return fits ? SplitInThree(rewriter, heads.columns, all->rank) : kNoValue;
  }
  const std::optional<Projection> q = AsProjection(rewriter, heads.columns[0].source);
  const std::optional<Projection> k = AsProjection(rewriter, heads.columns[1].source);
  const std::optional<Projection> v = AsProjection(rewriter, heads.columns[2].source);
  if (!q || !k || !v || !q->IsLike(*k) || !q->IsLike(*v) ||
      !heads.Cover(q->rank, q->weight.dim(1))) {
    return kNoValue;
  }
  const int64_t width = q->weight.dim(1);
  Tensor scales;
  if (q->scales.defined()) {
    scales = SideBySide({q->scales, k->scales, v->scales}, q->dtype, 1, width).Reshape({3 * width});
  }
  const ValueId weight = rewriter.AddConstant(
      "fused weight",
      SideBySide({q->weight, k->weight, v->weight}, q->weight.dtype(), q->weight.dim(0), width),
      scales);
  const ValueId bias = rewriter.AddConstant(
      "fused bias", SideBySide({q->bias, k->bias, v->bias}, q->dtype, 1, width));
  q->fc->inputs.Set("W", {&weight, 1});
  q->fc->inputs.Set("Bias", {&bias, 1});
  return heads.columns[0].source;
}

// Gives `fused` its input QKV, if Q, K and V have one origin.
bool FindProjections(Rewriter& rewriter, Attention& attention, Node& fused) {
  const Views& qkv = attention.qkv;
  if (qkv[1].order != qkv[0].order || qkv[2].order != qkv[0].order) return false;
  std::optional<Heads> heads;
  if (qkv[0].order == kHeadsAndPositionsSwapped) heads = AsHeads(rewriter, qkv);
  if (heads) {
    attention.alpha *= heads->columns[0].factor * heads->columns[1].factor;
    attention.beta *= heads->columns[2].factor;
  }
  if (!std::isnormal(static_cast<float>(attention.alpha))) return false;

  ValueId whole = kNoValue;
  if (heads) {
    const ValueId joined = JoinColumns(rewriter, *heads);
    if (joined == kNoValue) return false;
    heads->Widen(rewriter, joined);
    whole = qkv[0].source;
  } else if (const ValueId split = SplitInThree(rewriter, qkv, 4); split != kNoValue) {
    if (qkv[0].order == kHeadsAndPositionsSwapped) whole = split;
    if (qkv[0].order == kAsItIs) whole = Untransposed(rewriter, split, kHeadsAndPositionsSwapped);
    fused.attributes.Set("interleaved", true);
  } else if (qkv[0].order == kAsItIs) {
    whole = Untransposed(rewriter, Layered(rewriter, qkv), {2, 0, 3, 1, 4});
  }
  fused.inputs.Set("QKV", {&whole, 1});
  return whole != kNoValue;
}

}  // namespace

void FuseAttention(Rewriter& rewriter, Node& node) {
  if (OrderOf(&node) != kHeadsAndPositionsSwapped || !rewriter.CanRun("self_attention")) return;
  std::optional<Attention> attention = AsAttention(rewriter, node.inputs.Single("X"));
  if (!attention) return;
  Node fused = {.type = "self_attention",
                .source_type = "matmul+softmax+matmul+" + node.source_type,
                .outputs = node.outputs};
  if (!FindProjections(rewriter, *attention, fused)) return;
  if (attention->mask != kNoValue) fused.inputs.Set("Mask", {&attention->mask, 1});
  fused.attributes.Set("alpha", attention->alpha);
  fused.attributes.Set("beta", attention->beta);
  node = std::move(fused);
}

}  // namespace scull::passes
