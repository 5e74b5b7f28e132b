#include <utility>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/concat_and_split.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {
namespace {

template <typename Context>
class ConcatOp {
 public:
  ConcatOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins("X")),
        axis_tensor_(op.OptionalIn("AxisTensor")),
        out_(op.Out("Out")),
        axis_(op.attributes().Get<int>("axis", 0)) {}

  void Run(const Context& context, const Frame& frame) const {
    int64_t axis = axis_;
    if (const Tensor* given = frame[axis_tensor_]) {
      axis = ScalarInput<int64_t, int32_t, int64_t>(context, "AxisTensor", *given);
      SCULL_ENFORCE(std::in_range<int>(axis), "AxisTensor must name an axis, got {}", axis);
    }
    Scratch scratch(context);
    const std::span<const Tensor*> parts = scratch.TakeHost<const Tensor*>(std::ssize(parts_));
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = &frame[parts_[i]];
    math::ConcatFunctor<Context>({.axis = static_cast<int>(axis)})(context, parts, frame[out_]);
  }

 private:
  std::vector<Input> parts_;
  OptionalInput axis_tensor_;
  Output out_;
  int axis_;
};

}  // namespace

void RegisterConcatOp(Registry& registry) { registry.Add<ConcatOp>("concat"); }

}  // namespace scull::operators
