#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/beam_search.h"

namespace scull::operators {
namespace {

template <typename Context>
class BeamSearchOp {
 public:
  BeamSearchOp(const Context& /*context*/, OpBuilder& op)
      : search_({.beam_size = op.attributes().Get<int64_t>("beam_size"),
                 .end_id = op.attributes().Get<int64_t>("end_id"),
                 .level = op.attributes().Get<int>("level"),
                 .accumulated = op.attributes().Get("is_accumulated", true)}),
        pre_ids_(op.In("pre_ids")),
        pre_scores_(op.In("pre_scores")),
        ids_(op.OptionalIn("ids")),
        scores_(op.In("scores")),
        selected_ids_(op.Out("selected_ids")),
        selected_scores_(op.Out("selected_scores")),
        parents_(op.OptionalOut("parent_idx")) {}

  void Run(const Context& context, const Frame& frame) const {
    search_(context, frame[pre_ids_], frame[pre_scores_], frame[ids_], frame[scores_],
            frame[selected_ids_], frame[selected_scores_], frame[parents_]);
  }

 private:
  math::BeamSearchFunctor<Context> search_;
  Input pre_ids_;
  Input pre_scores_;
  OptionalInput ids_;
  Input scores_;
  Output selected_ids_;
  Output selected_scores_;
  OptionalOutput parents_;
};

}  // namespace

void RegisterBeamSearchOp(Registry& registry) { registry.Add<BeamSearchOp>("beam_search"); }

}  // namespace scull::operators
