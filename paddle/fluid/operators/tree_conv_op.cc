#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/tree_conv.h"

namespace scull::operators {
namespace {

struct TreeConvSlots {
  explicit TreeConvSlots(OpBuilder& op)
      : x(op.In("NodesVector")),
        edges(op.In("EdgeSet")),
        filter(op.In("Filter")),
        window{.max_depth = op.attributes().Get<int64_t>("max_depth", 2)} {
    SCULL_ENFORCE(window.max_depth >= 2, "max_depth must be at least 2, got {}", window.max_depth);
  }

  Input x;
  Input edges;
  Input filter;
  math::TreeWindow window;
};

template <typename Context>
class TreeConvOp {
 public:
  TreeConvOp(const Context& /*context*/, OpBuilder& op) : in_(op), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::TreeConvFunctor<Context>{in_.window}(context, frame[in_.x], frame[in_.edges],
                                               frame[in_.filter], frame[out_]);
  }

 private:
  TreeConvSlots in_;
  Output out_;
};

template <typename Context>
class TreeConvGradOp {
 public:
  TreeConvGradOp(const Context& /*context*/, OpBuilder& op)
      : in_(op),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("NodesVector@GRAD")),
        dfilter_(op.OptionalOut("Filter@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::TreeConvGradFunctor<Context>{in_.window}(context, frame[in_.x], frame[in_.edges],
                                                   frame[in_.filter], frame[dout_], frame[dx_],
                                                   frame[dfilter_]);
  }

 private:
  TreeConvSlots in_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dfilter_;
};

}  // namespace

void RegisterTreeConvOp(Registry& registry) {
  registry.Add<TreeConvOp>("tree_conv");
  registry.AddGradient<TreeConvGradOp>("tree_conv", {.of = {"NodesVector", "Filter"}});
}

}  // namespace scull::operators
