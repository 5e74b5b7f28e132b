// A sum of look-ups in parameters + layer_norm -> lookup_layer_norm, which stores only its result.
#include <algorithm>

#include "paddle/fluid/inference/passes/sums.h"
#include "paddle/fluid/operators/lookup_layer_norm_limits.h"

namespace scull::passes {
namespace {

// The look-ups whose sum is `value`, in the order in which it adds them. Empty if it is no such
// sum.
std::vector<const Node*> Lookups(const Rewriter& rewriter, ValueId value) {
  std::vector<const Node*> lookups;
  while (value != kNoValue) {
    const Node* add = SoleSum(rewriter, value);
    const ValueId term = add != nullptr ? add->inputs.Single("Y") : value;
    const Node* lookup = rewriter.SoleProducer(term, "lookup_table");
    if (lookup == nullptr) lookup = rewriter.SoleProducer(term, "lookup_table_v2");
    if (lookup == nullptr || lookups.size() == operators::kMostLookupTables) return {};
    lookups.insert(lookups.begin(), lookup);
    value = add != nullptr ? add->inputs.Single("X") : kNoValue;
  }
  return lookups;
}

// Whether it only copies rows like `scale`. Paddle keeps the row of padding_idx zero, as a rule.
bool CopiesRows(const Rewriter& rewriter, const Node& lookup, const Tensor& scale) {
  const Tensor* table = rewriter.Constant(lookup.inputs.Single("W"));
  if (table == nullptr || !HasOnlyInputs(lookup, {"W", "Ids"}) ||
      lookup.inputs.Single("Ids") == kNoValue || table->rank() != 2 ||
      rewriter.TypeOf(lookup.inputs.Single("W")) != scale.dtype() ||
      table->dim(1) != scale.numel()) {
    return false;
  }
  const auto padding = lookup.attributes.Get<int64_t>("padding_idx", -1);
  if (padding == -1) return true;
  if (padding < 0 || padding >= table->dim(0)) return false;
  const Tensor row = table->Slice(padding, 1);
  return std::count(row.raw_data(), row.raw_data() + row.bytes(), std::byte{0}) == row.bytes();
}

}  // namespace

void FuseLookupLayerNorm(Rewriter& rewriter, Node& node) {
  if (node.type != "layer_norm" || !rewriter.CanRun("lookup_layer_norm")) return;
  const ValueId sum = node.inputs.Single("X");
  const ValueId y = node.outputs.Single("Y");
  const Tensor* scale = rewriter.Constant(node.inputs.Single("Scale"));
  const std::vector<const Node*> lookups = Lookups(rewriter, sum);
  if (lookups.empty() || scale == nullptr || node.inputs["Bias"].empty() || y == kNoValue ||
      !HasOnlyInputs(node, {"X", "Scale", "Bias"}) || !rewriter.IsOnlyResult(node, y)) {
    return;
  }
  const bool ids_end_in_one = lookups[0]->type == "lookup_table";
  std::vector<ValueId> ids;
  std::vector<ValueId> tables;
  int rank = 0;
  for (const Node* lookup : lookups) {
    if (lookup->type != lookups[0]->type || !CopiesRows(rewriter, *lookup, *scale)) return;
    ids.push_back(lookup->inputs.Single("Ids"));
    tables.push_back(lookup->inputs.Single("W"));
    rank = std::max(rank, rewriter.graph().values[ids.back()].shape.rank());
  }
  if (node.attributes.Get("begin_norm_axis", 1) != rank - (ids_end_in_one ? 1 : 0)) return;

  node.type = "lookup_layer_norm";
  node.source_type = lookups[0]->source_type + "+" + node.source_type;
  node.inputs.Set("X", {});
  node.inputs.Set("Ids", ids);
  node.inputs.Set("W", tables);
  node.attributes.Set("ids_end_in_one", ids_end_in_one);
}

}  // namespace scull::passes
