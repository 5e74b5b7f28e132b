#include "paddle/fluid/operators/math/reduce.h"

#include <bitset>
#include <utility>

#include "paddle/fluid/operators/math/cast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/detail/reduce.h"
#include "paddle/fluid/operators/math/detail/where.h"

namespace scull::math {
namespace {

using detail::Temporary;

struct Reduction {
  Shape kept;  // x's shape with 1 on the reduced axes
  Shape output;
  int64_t terms = 1;
  Lod lod;
};

bool IsExtreme(ReduceKind kind) { return kind == ReduceKind::kMax || kind == ReduceKind::kMin; }

Reduction CheckReduction(ArgumentCheck& check, const ReduceOptions& options, const Tensor& x) {
  const ArgumentCheck::Argument argument = detail::NumberInput(check, "x", x);
  if (options.kind == ReduceKind::kMean) argument.FloatOrHalf();
  std::bitset<Shape::kMaxRank> reduced;
  if (options.axes.rank() == 0) reduced.set();
  for (const int64_t given : options.axes) {
    SCULL_ENFORCE(std::in_range<int>(given), "reduce: {} is not an axis of {}", given, x);
    const int axis = check.Axis(static_cast<int>(given), x);
    SCULL_ENFORCE(!reduced[axis], "reduce: {} names axis {} twice", options.axes, axis);
    reduced.set(axis);
  }
  Reduction reduction = {.kept = x.shape(), .lod = reduced[0] ? Lod() : x.lod()};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) reduction.terms *= std::exchange(reduction.kept[axis], 1);
    if (!reduced[axis] || options.keep_dims) {
      reduction.output = reduction.output.Append({reduction.kept[axis]});
    }
  }
  argument.Must(!IsExtreme(options.kind) || reduction.terms > 0 || reduction.kept.numel() == 0,
                "have elements to choose from");
  return reduction;
}

// Reduces x over the axes along which y would repeat.
template <typename Context>
void ReduceTo(const Context& context, ReduceKind kind, const Tensor& x, Tensor* y) {
  if (kind == ReduceKind::kSum || kind == ReduceKind::kMean) {
    return detail::SumTo(context, x, y, kind == ReduceKind::kMean);
  }
  if (kind == ReduceKind::kProduct && IsHalf(x.dtype())) {  // a partial one could overflow
    Scratch scratch(context);
    Tensor wide(scratch.allocator());
    Tensor product = Temporary(context, scratch, DataType::kFloat32, y->shape());
    CastFunctor<Context>{product.dtype()}(context, x, &wide);
    ReduceTo(context, kind, wide, &product);
    return CastFunctor<Context>{x.dtype()}(context, product, y);
  }
  const BinaryOp op = kind == ReduceKind::kMax   ? BinaryOp::kMax
                      : kind == ReduceKind::kMin ? BinaryOp::kMin
                                                 : BinaryOp::kMultiply;
  detail::ReduceRuns(context, x, x.dtype(), y,
                     [&](const detail::AxisSum& layout, const Tensor& from, Tensor* to) {
                       detail::FoldAxis(context, op, layout, from, to);
                     });
}

detail::Products MakeProducts(const Shape& x, const Shape& kept) {
  detail::Products products;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    auto& loops = kept[axis] == 1 ? products.factors : products.starts;
    loops.Wrap(x[axis], {x.Product(axis + 1, x.rank())});
  }
  return products;
}

}  // namespace

template <typename Context>
void ReduceFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "reduce");
  const Reduction reduction = CheckReduction(check, options_, x);
  check.Output("y", y, x.dtype(), reduction.output, {.lod = reduction.lod});
  Tensor kept = y->Reshape(reduction.kept);
  ReduceTo(context, options_.kind, x, &kept);
}

template <typename Context>
void ReduceGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& dy, Tensor* dx) const {
  const ReduceKind kind = options_.kind;
  ArgumentCheck check(context, "reduce_grad");
  const Reduction reduction = CheckReduction(check, options_, x);
  const auto argument = check.Input("dy", dy).Type(x.dtype()).Dims(reduction.output);
  if (kind == ReduceKind::kProduct) argument.FloatOrHalf();
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  if (x.numel() == 0) return;
  if (kind == ReduceKind::kSum) return detail::RepeatTo(context, dy.Reshape(reduction.kept), dx);
  if (kind == ReduceKind::kProduct) {
    return detail::ProductGrad(context, MakeProducts(x.shape(), reduction.kept), x, dy, dx);
  }
  Scratch scratch(context);
  Tensor reduced = Temporary(context, scratch, x.dtype(), reduction.kept);
  if (kind == ReduceKind::kMean) {
    detail::Scale(context, {.scale = 1.0 / static_cast<double>(reduction.terms)}, dy, &reduced);
    return detail::RepeatTo(context, reduced, dx);
  }
  Tensor is_extreme = Temporary(context, scratch, DataType::kBool, x.shape());
  ReduceTo(context, kind, x, &reduced);
  detail::CombineTo(context, BinaryOp::kEqual, x, reduced, &is_extreme);
  detail::Select(context, is_extreme, dy.Reshape(reduction.kept), Tensor(), dx);
}

template <typename Context>
void ArgExtremeFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            Tensor* indices) const {
  ArgumentCheck check(context, options_.smallest ? "arg_min" : "arg_max");
  const std::optional<int> axis = options_.axis;
  const Reduction reduction = CheckReduction(
      check, {axis ? Shape{*axis} : Shape(), options_.keep_dims, ReduceKind::kMax}, x);
  check.Output("indices", indices, DataType::kInt64, reduction.output, {.lod = reduction.lod});
  if (indices->numel() == 0) return;
  const int64_t inner = axis ? x.shape().Product(check.Axis(*axis, x) + 1, x.rank()) : 1;
  detail::FindExtremes(context, options_.smallest ? BinaryOp::kMin : BinaryOp::kMax,
                       {indices->numel() / inner, reduction.terms, inner}, x,
                       indices->data<int64_t>());
}

SCULL_INSTANTIATE_FUNCTOR(ReduceFunctor);
SCULL_INSTANTIATE_FUNCTOR(ReduceGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(ArgExtremeFunctor);

}  // namespace scull::math
