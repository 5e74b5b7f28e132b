#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/axis_input.h"
#include "paddle/fluid/operators/math/concat_and_split.h"
#include "paddle/fluid/operators/tensor_lists.h"

namespace scull::operators {
namespace {

template <typename Context>
class ConcatOp {
 public:
  ConcatOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins("X")), axis_(op, "AxisTensor"), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::ConcatFunctor<Context> concat({.axis = axis_.Get(context, frame)});
    Scratch scratch(context);
    concat(context, TensorList(frame, parts_, scratch), frame[out_]);
  }

 private:
  std::vector<Input> parts_;
  AxisInput axis_;
  Output out_;
};

template <typename Context>
class ConcatGradOp {
 public:
  ConcatGradOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins("X")),
        axis_(op, "AxisTensor"),
        dout_(op.In("Out@GRAD")),
        dparts_(op.Outs("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const int axis =
        ArgumentCheck(context, "concat_grad").Axis(axis_.Get(context, frame), frame[parts_[0]]);
    Scratch scratch(context);
    const std::span<int64_t> sections = scratch.TakeHost<int64_t>(std::ssize(parts_));
    for (size_t i = 0; i < parts_.size(); ++i) sections[i] = frame[parts_[i]].dim(axis);
    math::SplitFunctor<Context>({.axis = axis})(context, frame[dout_], sections,
                                                TensorList(frame, dparts_, scratch));
  }

 private:
  std::vector<Input> parts_;
  AxisInput axis_;
  Input dout_;
  std::vector<Output> dparts_;
};

}  // namespace

void RegisterConcatOp(Registry& registry) {
  registry.Add<ConcatOp>("concat");
  registry.AddGradient<ConcatGradOp>("concat");
}

}  // namespace scull::operators
