#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/layer_gradient_slots.h"
#include "paddle/fluid/operators/math/hierarchical_sigmoid.h"

namespace scull::operators {
namespace {

struct TreeSlots {
  explicit TreeSlots(OpBuilder& op)
      : x(op.In("X")),
        weight(op.In("W")),
        labels(op.In("Label")),
        bias(op.OptionalIn("Bias")),
        nodes(op.OptionalIn("PathTable")),
        bits(op.OptionalIn("PathCode")),
        classes(op.attributes().Get<int64_t>("num_classes", 2)) {
    SCULL_ENFORCE((nodes.id == kNoValue) == (bits.id == kNoValue),
                  "PathTable and PathCode must come together");
  }

  math::CodeTable Table(const Frame& frame) const {
    if (nodes.id == kNoValue) return math::SimpleCodeTable(classes, frame[labels]);
    return math::CustomCodeTable(*frame[nodes], *frame[bits]);
  }

  Input x;
  Input weight;
  Input labels;
  OptionalInput bias;
  OptionalInput nodes;
  OptionalInput bits;
  int64_t classes;
};

template <typename Context>
class HierarchicalSigmoidOp {
 public:
  HierarchicalSigmoidOp(const Context& /*context*/, OpBuilder& op)
      : in_(op), out_(op.Out("Out")), softplus_(op.OptionalOut("PreOut")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::HierarchicalSigmoidFunctor<Context> loss({.count_unused = true});
    loss(context, in_.Table(frame), frame[in_.x], frame[in_.weight], frame[in_.bias], frame[out_],
         frame[softplus_]);
  }

 private:
  TreeSlots in_;
  Output out_;
  OptionalOutput softplus_;
};

template <typename Context>
class HierarchicalSigmoidGradOp {
 public:
  HierarchicalSigmoidGradOp(const Context& /*context*/, OpBuilder& op)
      : in_(op),
        softplus_(op.In("PreOut")),
        dout_(op.In("Out@GRAD")),
        gradients_(op, "X@GRAD", "W@GRAD") {}

  void Run(const Context& context, const Frame& frame) const {
    math::HierarchicalSigmoidGradFunctor<Context>()(
        context, in_.Table(frame), frame[in_.x], frame[in_.weight], frame[in_.bias],
        frame[softplus_], frame[dout_], gradients_.In(frame));
  }

 private:
  TreeSlots in_;
  Input softplus_;
  Input dout_;
  LayerGradientSlots gradients_;
};

}  // namespace

void RegisterHierarchicalSigmoidOp(Registry& registry) {
  registry.Add<HierarchicalSigmoidOp>("hierarchical_sigmoid");
  registry.AddGradient<HierarchicalSigmoidGradOp>(
      "hierarchical_sigmoid", {.of = {"X", "W", "Bias"}, .keeps = {"PreOut"}, .sparse = {"W"}});
}

}  // namespace scull::operators
