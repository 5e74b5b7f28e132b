#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/gather_tree.h"

namespace scull::operators {
namespace {

template <typename Context>
class GatherTreeOp {
 public:
  GatherTreeOp(const Context& /*context*/, OpBuilder& op)
      : ids_(op.In("Ids")), parents_(op.In("Parents")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::GatherTreeFunctor<Context>()(context, frame[ids_], frame[parents_], frame[out_]);
  }

 private:
  Input ids_;
  Input parents_;
  Output out_;
};

}  // namespace

void RegisterGatherTreeOp(Registry& registry) { registry.Add<GatherTreeOp>("gather_tree"); }

}  // namespace scull::operators
