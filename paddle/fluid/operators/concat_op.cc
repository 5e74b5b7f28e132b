// concat and split. Each is the other's gradient.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/axis_input.h"
#include "paddle/fluid/operators/math/concat_and_split.h"
#include "paddle/fluid/operators/shape_input.h"
#include "paddle/fluid/operators/shape_rules.h"
#include "paddle/fluid/operators/tensor_lists.h"

namespace scull::operators {
namespace {

template <typename Context>
class ConcatOp {
 public:
  ConcatOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins(op.is_gradient() ? "Out@GRAD" : "X")),
        axis_(op, "AxisTensor"),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")) {}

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
        dparts_(op.Outs("X@GRAD")) {
    SCULL_ENFORCE(!parts_.empty(), "the input X is missing");
  }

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

// Cuts X into `num` equal parts, or else into `sections`, one of which may be -1 for the rest.
template <typename Context>
class SplitOp {
 public:
  SplitOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        axis_(op, "AxisTensor"),
        sections_(op, "SectionsTensorList", "SectionsTensor", "sections"),
        parts_(op.Outs("Out")),
        count_(op.attributes().Get<int64_t>("num", 0)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const int axis = AxisAmong(axis_.Get(context, frame), x.rank());
    Scratch scratch(context);
    const std::span<const int64_t> sizes = Sizes(context, frame, x.dim(axis), scratch);
    if (x.shape().Product(0, axis) != 1) {
      return math::SplitFunctor<Context>({.axis = axis})(context, x, sizes,
                                                         TensorList(frame, parts_, scratch));
    }
    // The parts lie one after another, and can stay where they are.
    Shape shape = x.shape();
    int64_t offset = 0;
    for (size_t i = 0; i < parts_.size(); ++i) {
      shape[axis] = sizes[i];
      *frame[parts_[i]] = RunOf(x, offset, shape).WithLod(axis > 0 ? x.lod() : Lod());
      offset += shape.numel();
    }
  }

 private:
  std::span<const int64_t> Sizes(const Context& context, const Frame& frame, int64_t length,
                                 Scratch& scratch) const {
    const std::span<const int64_t> given = sections_.Get(context, frame, scratch);
    const int64_t count = count_ > 0 ? count_ : std::ssize(given);
    SCULL_ENFORCE(count == std::ssize(parts_), "got {} sections for {} outputs", count,
                  parts_.size());
    const std::span<int64_t> sizes = scratch.TakeHost<int64_t>(count);
    int64_t* open = nullptr;
    int64_t left = length;
    for (int64_t i = 0; i < count; ++i) {
      sizes[i] = count_ > 0 ? length / count : given[i];
      if (sizes[i] == -1 && open == nullptr) {
        open = &sizes[i];
      } else {
        left = sizes[i] >= 0 && sizes[i] <= left ? left - sizes[i] : -1;
      }
    }
    SCULL_ENFORCE(open != nullptr ? left >= 0 : left == 0,
                  "the {} sections must be sizes that add up to {}", count, length);
    if (open != nullptr) *open = left;
    return sizes;
  }

  Input x_;
  AxisInput axis_;
  ShapeInput sections_;
  std::vector<Output> parts_;
  int64_t count_;
};

}  // namespace

void RegisterConcatOp(Registry& registry) {
  registry.Add<ConcatOp>("concat");
  registry.AddGradient<ConcatGradOp>("concat");
  registry.Add<SplitOp>("split");
  registry.AddGradient<ConcatOp>("split");
}

}  // namespace scull::operators
