#include "paddle/fluid/operators/math/cross_entropy.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/cross_entropy.h"

namespace scull::math {
namespace {

struct Geometry {
  detail::SoftmaxLines lines;
  Shape loss_shape;
  Lod loss_lod;
};

Geometry CheckInputs(ArgumentCheck& check, const CrossEntropyOptions& options, const Tensor& x,
                     const Tensor& label) {
  const auto scores = check.Input("x", x).FloatOrHalf().MinRank(1);
  const int axis = check.Axis(options.axis, x);
  scores.Must(x.dim(axis) > 0, "have at least one class");
  const Shape outer = x.shape().Slice(0, axis);
  const Shape inner = x.shape().Slice(axis + 1, x.rank());
  const bool drop_axis = !options.soft_label && label.rank() < x.rank();
  const Shape shape = (drop_axis ? outer : outer.Append({1})).Append(inner);
  if (options.soft_label) {
    check.Input("label", label).Like(x);
  } else {
    detail::IndexArrayInput(check, "label", &label).Dims(shape);
  }
  return {{outer.numel(), x.dim(axis), inner.numel()}, shape, axis > 0 ? x.lod() : Lod()};
}

}  // namespace

template <typename Context>
void CrossEntropyFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                              const Tensor& label, Tensor* loss,
                                              Tensor* matched) const {
  SCULL_ENFORCE(matched == nullptr || !(options_.from_logits || options_.soft_label),
                "cross_entropy: matched needs probabilities and hard labels");
  ArgumentCheck check(context, "cross_entropy");
  const auto [lines, shape, lod] = CheckInputs(check, options_, x, label);
  check.Output("loss", loss, x.dtype(), shape, {.lod = lod});
  check.OptionalOutput("matched", matched, x.dtype(), shape, {.lod = lod});
  if (x.numel() > 0) {
    detail::CrossEntropy(context, {options_, lines, x, label, nullptr, loss, matched});
  }
}

template <typename Context>
void CrossEntropyGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                  const Tensor& label, const Tensor& dloss,
                                                  Tensor* dx) const {
  ArgumentCheck check(context, "cross_entropy_grad");
  const Geometry geometry = CheckInputs(check, options_, x, label);
  check.Input("dloss", dloss).Type(x.dtype()).Dims(geometry.loss_shape);
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  if (x.numel() > 0) {
    detail::CrossEntropy(context, {options_, geometry.lines, x, label, &dloss, dx, nullptr});
  }
}

SCULL_INSTANTIATE_FUNCTOR(CrossEntropyFunctor);
SCULL_INSTANTIATE_FUNCTOR(CrossEntropyGradFunctor);

}  // namespace scull::math
