#include "paddle/fluid/operators/math/layer_norm.h"

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/layer_norm.h"
#include "paddle/fluid/operators/math/jit/layer_norm_kernels.h"

namespace scull::math {
namespace {

detail::NormInputs CheckInputs(ArgumentCheck& check, const LayerNormOptions& options,
                               const Tensor& x, const LayerNormOperands& operands) {
  SCULL_ENFORCE(options.epsilon >= 0, "layer_norm: epsilon must not be negative, got {}",
                options.epsilon);
  check.Input("x", x).FloatOrHalf().MinRank(1);
  const int axis = check.Axis(options.begin_axis, x);
  const int64_t width = x.shape().Product(axis, x.rank());
  check.Input("residual", operands.residual).Like(x);
  check.Input("scale", operands.scale).Type(x.dtype()).Numel(width);
  check.Input("bias", operands.bias).Type(x.dtype()).Numel(width);
  return {x.shape().Product(0, axis), width, options.epsilon, x, operands};
}

void ShapeGradient(ArgumentCheck& check, const char* name, Tensor* gradient, const Tensor* of) {
  if (gradient == nullptr) return;
  SCULL_ENFORCE(of != nullptr, "layer_norm_grad: {} is wanted of an absent operand", name);
  check.Output(name, gradient, of->dtype(), of->shape());
}

}  // namespace

template <typename Context>
void LayerNormFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                           const LayerNormOperands& operands, Tensor* y,
                                           Tensor* mean, Tensor* variance) const {
  ArgumentCheck check(context, "layer_norm");
  const detail::NormInputs in = CheckInputs(check, options_, x, operands);
  const Shape rows = x.shape().Slice(0, check.Axis(options_.begin_axis, x));
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x, operands.residual}});
  check.OptionalOutput("mean", mean, x.dtype(), rows);
  check.OptionalOutput("variance", variance, x.dtype(), rows);
  if (x.numel() > 0 || mean != nullptr || variance != nullptr) {
    detail::LayerNorm(context, in, y, mean, variance);
  }
}

template <typename Context>
void LayerNormGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                               const LayerNormOperands& operands, const Tensor& dy,
                                               const LayerNormGradients& gradients) const {
  ArgumentCheck check(context, "layer_norm_grad");
  const detail::NormInputs in = CheckInputs(check, options_, x, operands);
  check.Input("dy", dy).Like(x);
  check.OptionalOutput("dx", gradients.x, x.dtype(), x.shape(),
                       {.lod = x.lod(), .in_place = {&dy}});
  ShapeGradient(check, "dscale", gradients.scale, operands.scale);
  ShapeGradient(check, "dbias", gradients.bias, operands.bias);

  const detail::AxisSum down_columns{.count = in.rows, .inner = in.width};
  if (gradients.bias != nullptr) detail::SumAxis(context, down_columns, dy, gradients.bias);
  Scratch scratch(context);
  Tensor terms(scratch.allocator());
  if (gradients.scale != nullptr) {
    terms.Resize(context, IsHalf(x.dtype()) ? DataType::kFloat32 : x.dtype(), x.shape());
  }
  if (x.numel() > 0 && (gradients.x != nullptr || terms.defined())) {
    detail::LayerNormGrad(context, in, dy, gradients.x, terms.defined() ? &terms : nullptr);
  }
  if (terms.defined()) detail::SumAxis(context, down_columns, terms, gradients.scale);
}

SCULL_INSTANTIATE_FUNCTOR(LayerNormFunctor);
SCULL_INSTANTIATE_FUNCTOR(LayerNormGradFunctor);

void detail::LayerNorm(const CpuContext& context, const NormInputs& in, Tensor* y, Tensor* mean,
                       Tensor* variance) {
  VisitFloat(in.x.dtype(), [&]<typename T>() {
    const auto forward = jit::Get<jit::LayerNormKernels<T>>(context).forward;
    context.ParallelFor(in.rows, 3 * in.width + 64, [&](int64_t begin, int64_t end) {
      forward(in.As<T>(), begin, end, y->data<T>(), DataOrNull<T>(mean), DataOrNull<T>(variance));
    });
  });
}

void detail::LayerNormGrad(const CpuContext& context, const NormInputs& in, const Tensor& dy,
                           Tensor* dx, Tensor* scale_terms) {
  VisitFloat(in.x.dtype(), [&]<typename T>() {
    const auto backward = jit::Get<jit::LayerNormKernels<T>>(context).backward;
    context.ParallelFor(in.rows, 6 * in.width + 64, [&](int64_t begin, int64_t end) {
      backward(in.As<T>(), begin, end, dy.data<T>(), DataOrNull<T>(dx), DataOrNull<T>(scale_terms));
    });
  });
}

}  // namespace scull::math
