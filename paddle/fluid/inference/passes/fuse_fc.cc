// mul by a parameter + elementwise_add of a bias -> fc, which adds the bias in the GEMM's epilogue.
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

// Whether adding `bias` at `axis` to a product of that rank adds one value to each column.
bool IsRowVector(const Tensor& bias, int axis, int64_t rank, int64_t columns) {
  return bias.rank() >= 1 && bias.rank() <= rank && bias.columns() == columns &&
         bias.numel() == columns && (axis == -1 || axis == rank - bias.rank());
}

}  // namespace

void FuseFc(Rewriter& rewriter, Node& node) {
  if (node.type != "elementwise_add" || !HasOnlyInputs(node, {"X", "Y"}) || !rewriter.CanRun("fc"))
    return;
  const Node* mul = rewriter.SoleProducer(node.inputs.Single("X"), "mul");
  if (mul == nullptr || !HasOnlyInputs(*mul, {"X", "Y"})) return;
  const Tensor* weight = rewriter.Constant(mul->inputs.Single("Y"));
  const Tensor* bias = rewriter.Constant(node.inputs.Single("Y"));
  if (weight == nullptr || bias == nullptr || bias->dtype() != weight->dtype()) return;
  const int64_t row_dims = mul->attributes.Get("x_num_col_dims", 1);
  if (weight->rank() != 2 || mul->attributes.Get("y_num_col_dims", 1) != 1 ||
      !IsRowVector(*bias, node.attributes.Get("axis", -1), row_dims + 1, weight->dim(1))) {
    return;
  }

  Node fc = {.type = "fc",
             .source_type = mul->source_type + "+" + node.source_type,
             .outputs = node.outputs};
  fc.inputs.Set("Input", mul->inputs["X"]);
  fc.inputs.Set("W", mul->inputs["Y"]);
  fc.inputs.Set("Bias", node.inputs["Y"]);
  fc.attributes.Set("in_num_col_dims", row_dims);
  node = std::move(fc);
}

}  // namespace scull::passes
