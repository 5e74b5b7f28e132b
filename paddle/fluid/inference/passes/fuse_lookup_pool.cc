// A look-up in a parameter + sequence_pool -> lookup_pool, which reduces the table's rows in place.
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {

void FuseLookupPool(Rewriter& rewriter, Node& node) {
  if (node.type != "sequence_pool" || !HasOnlyInputs(node, {"X"}) ||
      !rewriter.CanRun("lookup_pool"))
    return;
  const ValueId rows = node.inputs.Single("X");
  const Node* lookup = rewriter.SoleProducer(rows, "lookup_table");
  if (lookup == nullptr) lookup = rewriter.SoleProducer(rows, "lookup_table_v2");
  if (lookup == nullptr || !HasOnlyInputs(*lookup, {"W", "Ids"}) ||
      rewriter.Constant(lookup->inputs.Single("W")) == nullptr) {
    return;
  }

  node.type = "lookup_pool";
  node.source_type = lookup->source_type + "+" + node.source_type;
  node.inputs = lookup->inputs;
  node.attributes.Set("padding_idx", lookup->attributes.Get<int64_t>("padding_idx", -1));
  node.attributes.Set("ids_end_in_one", lookup->type == "lookup_table");
}

}  // namespace scull::passes
