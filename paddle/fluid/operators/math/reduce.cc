// Both directions are those of broadcasting, so the kernels of axis_sum and elementwise serve.
#include "paddle/fluid/operators/math/reduce.h"

#include <bitset>
#include <utility>

#include "paddle/fluid/operators/math/detail/broadcast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/numbers.h"

namespace scull::math {
namespace {

struct Reduction {
  Shape kept;  // x's shape with 1 on the reduced axes
  Shape output;
  int64_t terms = 1;
  bool keeps_rows = false;
};

Reduction CheckReduction(ArgumentCheck& check, const ReduceOptions& options, const Tensor& x) {
  const ArgumentCheck::Argument argument = detail::NumberInput(check, "x", x);
  if (options.mean) argument.FloatOrHalf();
  std::bitset<Shape::kMaxRank> reduced;
  if (options.axes.rank() == 0) reduced.set();
  for (const int64_t given : options.axes) {
    SCULL_ENFORCE(std::in_range<int>(given), "reduce: {} is not an axis of {}", given, x);
    const int axis = check.Axis(static_cast<int>(given), x);
    SCULL_ENFORCE(!reduced[axis], "reduce: {} names axis {} twice", options.axes, axis);
    reduced.set(axis);
  }
  Reduction reduction = {.kept = x.shape(), .keeps_rows = !reduced[0]};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) reduction.terms *= std::exchange(reduction.kept[axis], 1);
    if (!reduced[axis] || options.keep_dims) {
      reduction.output = reduction.output.Append({reduction.kept[axis]});
    }
  }
  return reduction;
}

}  // namespace

template <typename Context>
void ReduceFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "reduce");
  const Reduction reduction = CheckReduction(check, options_, x);
  check.Output("y", y, x.dtype(), reduction.output,
               {.lod = reduction.keeps_rows ? x.lod() : Lod()});
  Tensor kept = y->Reshape(reduction.kept);
  detail::SumTo(context, x, &kept, options_.mean);
}

template <typename Context>
void ReduceGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& dy, Tensor* dx) const {
  ArgumentCheck unread(context, "reduce_grad");  // so anything may overlap it
  const Reduction reduction = CheckReduction(unread, options_, x);
  ArgumentCheck check(context, "reduce_grad");
  check.Input("dy", dy).Type(x.dtype()).Dims(reduction.output);
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  if (x.numel() == 0) return;
  if (!options_.mean) return detail::RepeatTo(context, dy.Reshape(reduction.kept), dx);
  Scratch scratch(context);
  Tensor share(scratch.allocator());
  share.Resize(context, dy.dtype(), reduction.kept);
  detail::Scale(context, {.scale = 1.0 / static_cast<double>(reduction.terms)}, dy, &share);
  detail::RepeatTo(context, share, dx);
}

SCULL_INSTANTIATE_FUNCTOR(ReduceFunctor);
SCULL_INSTANTIATE_FUNCTOR(ReduceGradFunctor);

}  // namespace scull::math
