#include "paddle/fluid/training/forward_passes.h"

#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/platform/contains.h"

namespace scull::training {
namespace {

using passes::Rewriter;

// As at inference, unless that would put a transposed or scaled copy in a weight's place.
void FuseFc(Rewriter& rewriter, Node& node) {
  const size_t values = rewriter.graph().values.size();
  Node fused = node;
  passes::FuseFc(rewriter, fused);
  if (rewriter.graph().values.size() == values) node = std::move(fused);
}

// The gradient of a table then holds only the rows that were read, and nothing need be cleared.
void MakeLookupSparse(Rewriter& rewriter, Node& node) {
  if (node.type.starts_with("lookup_table") && rewriter.Constant(node.inputs.Single("W")))
    node.attributes.Set("is_sparse", true);
}

// Whether a row that a sparse gradient lacks is treated otherwise than a dense row of zeros.
bool TellsSparseFromDense(const math::OptimizerOptions& optimizer) {
  return optimizer.rule == math::OptimizerRule::kFtrl ||
         (optimizer.rule == math::OptimizerRule::kAdam && optimizer.lazy_mode);
}

void Apply(void (*pass)(Rewriter&, Node&), Graph& graph, const Registry& registry) {
  Rewriter rewriter(graph, graph.main, registry);
  for (Node& node : graph.main.nodes) pass(rewriter, node);
  rewriter.Finish();
}

}  // namespace

void OptimizeForward(Graph& graph, const Registry& registry, const TrainerOptions& options) {
  const auto enabled = [&](const char* pass) { return !Contains(options.disabled_passes, pass); };
  if (enabled("drop_identities")) Apply(passes::DropIdentities, graph, registry);
  if (enabled("fuse_fc")) Apply(FuseFc, graph, registry);
  if (enabled("fuse_gru_input")) Apply(passes::FuseTrainedGruInput, graph, registry);
  if (!TellsSparseFromDense(options.optimizer)) Apply(MakeLookupSparse, graph, registry);
}

}  // namespace scull::training
