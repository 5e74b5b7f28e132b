// stack, and unstack or unbind: concat and split along an axis that the parts do not have. Each is
// the other's gradient.
#include <algorithm>
#include <memory>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/concat_and_split.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

// Tensors in scratch memory, and the list of them that a functor takes.
class Views {
 public:
  Views(Scratch& scratch, int64_t count)
      : views_(scratch.TakeHost<Tensor>(count)), list_(scratch.TakeHost<Tensor*>(count)) {
    for (int64_t i = 0; i < count; ++i) list_[i] = std::construct_at(views_.data() + i);
  }
  Views(const Views&) = delete;
  Views& operator=(const Views&) = delete;
  ~Views() { std::destroy(views_.begin(), views_.end()); }

  Tensor& operator[](size_t index) { return views_[index]; }
  std::span<Tensor* const> list() const { return list_; }

 private:
  std::span<Tensor> views_;
  std::span<Tensor*> list_;
};

std::string ForwardOutput(const OpBuilder& op) {
  return op.type().starts_with("unbind") ? "Out" : "Y";
}
std::string Source(const OpBuilder& op) {
  return op.is_gradient() ? ForwardOutput(op) + "@GRAD" : "X";
}
std::string Target(const OpBuilder& op) { return op.is_gradient() ? "X@GRAD" : ForwardOutput(op); }

template <typename Context>
class StackOp {
 public:
  StackOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins(Source(op))),
        out_(op.Out(Target(op))),
        axis_(op.attributes().Get("axis", 0)) {
    SCULL_ENFORCE(!parts_.empty(), "there is nothing to stack");
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& first = frame[parts_[0]];
    const int axis = AxisAmong(axis_, first.rank() + 1);
    const Shape layer = WithUnitAxis(first.shape(), axis);
    Scratch scratch(context);
    Views layers(scratch, std::ssize(parts_));
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Tensor& part = frame[parts_[i]];
      SCULL_ENFORCE(part.shape() == first.shape(), "cannot stack {} on {}", part, first);
      layers[i] = part.Reshape(layer).WithLod({});
    }
    math::ConcatFunctor<Context>({.axis = axis})(context, layers.list(), frame[out_]);
  }

 private:
  std::vector<Input> parts_;
  Output out_;
  int axis_;
};

template <typename Context>
class UnstackOp {
 public:
  UnstackOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In(Source(op))),
        parts_(op.Outs(Target(op))),
        ones_(parts_.size(), 1),
        axis_(op.attributes().Get("axis", 0)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const int axis = AxisAmong(axis_, x.rank());
    SCULL_ENFORCE(x.dim(axis) == std::ssize(parts_), "cannot cut axis {} of {} into {} parts", axis,
                  x, parts_.size());
    const Shape shape = WithoutAxes(x.shape(), AxisSet().set(axis));
    if (x.shape().Product(0, axis) == 1) {
      for (int64_t i = 0; i < x.dim(axis); ++i) {
        *frame[parts_[i]] = RunOf(x, i * shape.numel(), shape);
      }
      return;
    }
    Scratch scratch(context);
    Views layers(scratch, std::ssize(parts_));
    for (size_t i = 0; i < parts_.size(); ++i) {
      frame[parts_[i]]->Resize(context, x.dtype(), shape);
      layers[i] = frame[parts_[i]]->Reshape(WithUnitAxis(shape, axis));
    }
    math::SplitFunctor<Context>({.axis = axis})(context, x, ones_, layers.list());
  }

 private:
  Input x_;
  std::vector<Output> parts_;
  std::vector<int64_t> ones_;
  int axis_;
};

}  // namespace

void RegisterStackOp(Registry& registry) {
  registry.Add<StackOp>("stack");
  registry.AddGradient<UnstackOp>("stack", {.from = {"Y"}});
  registry.Add<UnstackOp>("unstack");
  registry.AddGradient<StackOp>("unstack", {.from = {"Y"}});
  registry.Add<UnstackOp>("unbind");
  registry.AddGradient<StackOp>("unbind");
}

}  // namespace scull::operators
