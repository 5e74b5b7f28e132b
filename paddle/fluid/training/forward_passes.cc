#include "paddle/fluid/training/forward_passes.h"

#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/platform/contains.h"

namespace scull::training {
namespace {

// The gradient of a table then holds only the rows that were read, and nothing need be cleared.
void MakeLookupSparse(passes::Rewriter& rewriter, Node& node) {
  if (node.type.starts_with("lookup_table") && rewriter.Constant(node.inputs.Single("W")))
    node.attributes.Set("is_sparse", true);
}

// Whether a row that a sparse gradient lacks is treated otherwise than a dense row of zeros.
bool TellsSparseFromDense(const math::OptimizerOptions& optimizer) {
  return optimizer.rule == math::OptimizerRule::kFtrl ||
         (optimizer.rule == math::OptimizerRule::kAdam && optimizer.lazy_mode);
}

}  // namespace

void OptimizeForward(Graph& graph, const Registry& registry, const TrainerOptions& options) {
  const auto enabled = [&](const char* pass) { return !Contains(options.disabled_passes, pass); };
  const auto apply = [&](passes::NodePass pass) {
    passes::Apply(pass, graph, registry, passes::Parameters::kTrained);
  };
  if (enabled("drop_identities")) apply(passes::DropIdentities);
  if (enabled("fuse_fc")) apply(passes::FuseFc);
  if (enabled("fuse_gru_input")) apply(passes::FuseGruInput);
  if (!TellsSparseFromDense(options.optimizer)) apply(MakeLookupSparse);
}

}  // namespace scull::training
