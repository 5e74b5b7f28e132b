// mul or matmul by a parameter + elementwise_add of a bias + relu -> fc, which packs the weight
// once and does the rest in the GEMM's epilogue. The fc takes in one node at a time.
#include <algorithm>
#include <optional>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

// As fc's in_num_col_dims: the input has any rank, and its last axis is the inner one.
constexpr int64_t kAllButLast = -1;

Node Fc(const Node& product, ValueId weight, int64_t row_dims) {
  Node fc = {.type = "fc",
             .source_type = product.source_type,
             .inputs = {{"W", {weight}}},
             .outputs = product.outputs};
  fc.inputs.Set("Input", product.inputs["X"]);
  fc.attributes.Set("in_num_col_dims", row_dims);
  return fc;
}

// alpha op(weight). For int8, alpha must be 1.
Tensor Baked(const Tensor& weight, bool transposed, double alpha) {
  Tensor baked(weight.dtype(), transposed ? Shape{weight.dim(1), weight.dim(0)} : weight.shape());
  VisitType<float, double, int8_t>(weight.dtype(), [&]<typename T>() {
    const Matrix<const T> from = weight.matrix<T>();
    const Matrix<T> to = baked.matrix<T>();
    for (int64_t i = 0; i < to.rows; ++i) {
      for (int64_t j = 0; j < to.columns; ++j) {
        to[i][j] = static_cast<T>(alpha * (transposed ? from[j][i] : from[i][j]));
      }
    }
  });
  return baked;
}

// A quantised weight keeps its values, and alpha goes into its scales.
ValueId AddBaked(Rewriter& rewriter, ValueId weight, RightFactor factor) {
  Tensor scales = rewriter.Scales(weight);
  if (scales.defined()) {
    const Tensor row = scales.Reshape({1, scales.numel()});
    scales = Baked(row, /*transposed=*/false, factor.alpha).Reshape(scales.shape());
    factor.alpha = 1;
  }
  return rewriter.AddConstant(
      "fused weight", Baked(*rewriter.Constant(weight), factor.transposed, factor.alpha), scales);
}

void FuseMatmul(Rewriter& rewriter, Node& node) {
  const std::optional<RightFactor> factor = RightFactorOf(node);
  ValueId weight = node.inputs.Single("Y");
  if (!factor || !IsFcWeight(rewriter, weight)) return;
  if (factor->transposed || factor->alpha != 1) {
    if (!rewriter.CanBake()) return;
    weight = AddBaked(rewriter, weight, *factor);
  }
  node = Fc(node, weight, kAllButLast);
}

void FuseMul(const Rewriter& rewriter, Node& node) {
  const ValueId weight = node.inputs.Single("Y");
  if (HasOnlyInputs(node, {"X", "Y"}) && node.inputs.Single("X") != kNoValue &&
      IsFcWeight(rewriter, weight) && node.attributes.Get("y_num_col_dims", 1) == 1) {
    node = Fc(node, weight, node.attributes.Get("x_num_col_dims", 1));
  }
}

// The fc with no activation that makes `value` for one reader only.
std::optional<Node> LinearProducer(const Rewriter& rewriter, ValueId value) {
  const Node* fc = rewriter.SoleProducer(value, "fc");
  if (fc == nullptr || !fc->attributes.Get<std::string>("activation_type", "").empty())
    return std::nullopt;
  return *fc;
}

void Absorb(Node fc, Node& next) {
  fc.source_type += "+" + next.source_type;
  fc.outputs = next.outputs;
  next = std::move(fc);
}

// Whether adding `bias` at `axis` to a product of that rank adds one value to each column.
bool IsRowVector(const Tensor& bias, int axis, int64_t rank, int64_t columns) {
  return bias.rank() >= 1 && bias.rank() <= rank && bias.columns() == columns &&
         bias.numel() == columns && (axis == -1 || axis == rank - bias.rank());
}

void FuseBias(const Rewriter& rewriter, Node& node) {
  const ValueId product = node.inputs.Single("X");
  const Tensor* bias = rewriter.Constant(node.inputs.Single("Y"));
  if (bias == nullptr || !HasOnlyInputs(node, {"X", "Y"})) return;
  std::optional<Node> fc = LinearProducer(rewriter, product);
  if (!fc || !HasOnlyInputs(*fc, {"Input", "W"}) || fc->attributes.Get("padding_weights", false)) {
    return;
  }
  const ValueId weight = fc->inputs.Single("W");
  if (!IsFcWeight(rewriter, weight) || bias->dtype() != rewriter.TypeOf(weight)) return;
  const int64_t columns = rewriter.Constant(weight)->dim(1);

  // A vector added to the last axis fits any rank. Other forms hold the fc to the declared one.
  const int axis = node.attributes.Get("axis", -1);
  int64_t row_dims = fc->attributes.Get("in_num_col_dims", 1);
  if (row_dims == kAllButLast && (axis != -1 || bias->rank() != 1)) {
    row_dims = rewriter.graph().values[product].shape.rank() - 1;
    if (row_dims < 1) return;
  }
  if (!IsRowVector(*bias, axis, std::max<int64_t>(row_dims, 0) + 1, columns)) return;
  fc->attributes.Set("in_num_col_dims", row_dims);
  fc->inputs.Set("Bias", node.inputs["Y"]);
  Absorb(*std::move(fc), node);
}

void FuseRelu(const Rewriter& rewriter, Node& node) {
  std::optional<Node> fc = LinearProducer(rewriter, node.inputs.Single("X"));
  if (!fc || !HasOnlyInputs(node, {"X"})) return;
  fc->attributes.Set("activation_type", std::string("relu"));
  Absorb(*std::move(fc), node);
}

}  // namespace

void FuseFc(Rewriter& rewriter, Node& node) {
  if (!rewriter.CanRun("fc")) return;
  if (node.type == "mul") return FuseMul(rewriter, node);
  if (node.type == "matmul" || node.type == "matmul_v2") return FuseMatmul(rewriter, node);
  if (node.type == "elementwise_add") return FuseBias(rewriter, node);
  if (node.type == "relu") FuseRelu(rewriter, node);
}

}  // namespace scull::passes
