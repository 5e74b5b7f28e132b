#include "paddle/fluid/operators/math/fc.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/fc.h"
#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/shapes.h"
#include "paddle/fluid/operators/math/detail/weight_check.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

using detail::WithColumns;

void CheckX(ArgumentCheck& check, const Tensor& x, DataType dtype, int64_t depth) {
  check.Input("x", x, {.strided = true}).Type(dtype).MinRank(1).Dims(WithColumns(x.shape(), depth));
}

}  // namespace

void FcWeights::Pack(const DeviceContext& context, const Tensor& weight, const Tensor& scales,
                     const Tensor* bias) {
  ArgumentCheck check(context, "fc");
  const DataType dtype = detail::ArithmeticType(weight);
  const auto checked = check.Input("weight", weight, {.strided = true, .host = true}).Rank(2);
  detail::CheckWeightType(check, checked, weight, scales, dtype, weight.dim(1));
  check.Input("bias", bias, {.host = true}).Type(dtype).Numel(weight.dim(1));
  weight_.Pack(context, weight, {.scales = scales});
  bias_.PackIfDefined(context, bias != nullptr ? bias->Reshape({weight.dim(1)}) : Tensor(), {});
}

template <typename Context>
void FcFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                    const FcWeights& weights, Tensor* y) const {
  const detail::PackedWeight& weight = weights.weight_;
  weight.CheckPackedFor(context, "fc");
  ArgumentCheck check(context, "fc");
  CheckX(check, x, weight.dtype(), weight.depth());
  check.Output("y", y, x.dtype(), WithColumns(x.shape(), weight.width()),
               {.strided = true, .lod = x.rank() > 1 ? x.lod() : Lod()});
  detail::Fc(context, x, weight, weights.bias_, options_.activation, y);
}

template <typename Context>
void FcFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& weight,
                                    const Tensor* bias, Tensor* y) const {
  Scratch scratch(context);
  FcWeights weights(scratch.allocator());
  weights.Refresh(context, weight, bias);
  (*this)(context, x, weights, y);
}

template <typename Context>
void FcGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                        const Tensor& weight, const Tensor& y, const Tensor& dy,
                                        const FcGradients& gradients) const {
  ArgumentCheck check(context, "fc_grad");
  const DataType dtype = weight.dtype();
  check.Input("weight", weight, {.strided = true}).Float().Rank(2);
  CheckX(check, x, dtype, weight.dim(0));
  check.Input("y", y).Type(dtype).Dims(WithColumns(x.shape(), weight.dim(1)));
  check.Input("dy", dy).Like(y);
  check.OptionalOutput("dx", gradients.x, dtype, x.shape(), {.strided = true, .lod = x.lod()});
  check.OptionalOutput("dweight", gradients.weight, dtype, weight.shape());
  check.OptionalOutput("dbias", gradients.bias, dtype, {weight.dim(1)});

  Scratch scratch(context);
  Tensor inner(scratch.allocator());
  const bool linear = options_.activation == Activation::kIdentity;
  if (!linear) ActivationGradFunctor<Context>(options_.activation)(context, y, dy, &inner);
  const Tensor dz = (linear ? dy : inner).Reshape({dy.rows(), dy.columns()});
  VisitFloat(dtype, [&]<typename T>() {
    if (gradients.x != nullptr) {
      detail::Matmul<T>(context, dz.matrix<T>(), weight.matrix<T>(), gradients.x->matrix<T>(),
                        {.transpose_b = true});
    }
    if (gradients.weight != nullptr) {
      detail::Matmul<T>(context, x.matrix<T>(), dz.matrix<T>(), gradients.weight->matrix<T>(),
                        {.transpose_a = true});
    }
  });
  if (gradients.bias != nullptr) ColwiseSumFunctor<Context>()(context, dz, gradients.bias);
}

SCULL_INSTANTIATE_FUNCTOR(FcFunctor);
SCULL_INSTANTIATE_FUNCTOR(FcGradFunctor);

void detail::Fc(const CpuContext& context, const Tensor& x, const PackedWeight& weight,
                const PackedWeight& bias, Activation activation, Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    Gemm<T>(
        context,
        {x.matrix<T>(), weight.panels<T>(), y->matrix<T>(), {.data = bias.row<T>()}, activation});
  });
}

}  // namespace scull::math
