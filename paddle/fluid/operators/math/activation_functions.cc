#include "paddle/fluid/operators/math/activation_functions.h"

#include "paddle/fluid/operators/math/detail/activation_functions.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/jit/activation_kernels.h"

namespace scull::math {

Activation ParseActivation(std::string_view name) {
  if (name == "identity" || name.empty()) return Activation::kIdentity;
  if (name == "relu") return Activation::kRelu;
  if (name == "sigmoid") return Activation::kClampedSigmoid;
  if (name == "sigmoid_v2") return Activation::kSigmoid;
  if (name == "tanh" || name == "tanh_v2") return Activation::kTanh;
  Fail(ErrorCode::kUnsupported, "unknown activation '{}'; expected identity, relu, sigmoid or tanh",
       name);
}

template <typename Context>
void ActivationFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            Tensor* y) const {
  ArgumentCheck check(context, "activation");
  check.Input("x", x).FloatOrHalf();
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  detail::Activate(context, activation_, x, y);
}

template <typename Context>
void ActivationGradFunctor<Context>::operator()(const Context& context, const Tensor& y,
                                                const Tensor& dy, Tensor* dx) const {
  ArgumentCheck check(context, "activation_grad");
  check.Input("y", y).FloatOrHalf();
  check.Input("dy", dy).Like(y);
  check.Output("dx", dx, y.dtype(), y.shape(), {.lod = y.lod(), .in_place = {&y, &dy}});
  detail::ActivateGrad(context, activation_, y, dy, dx);
}

SCULL_INSTANTIATE_FUNCTOR(ActivationFunctor);
SCULL_INSTANTIATE_FUNCTOR(ActivationGradFunctor);

void detail::Activate(const CpuContext& context, Activation activation, const Tensor& x,
                      Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::ActivationKernels<T>>(context);
    context.ParallelFor(x.numel(), /*item_cost=*/2, [&](int64_t begin, int64_t end) {
      kernels.forward(activation, x.data<T>() + begin, y->data<T>() + begin, end - begin);
    });
  });
}

void detail::ActivateGrad(const CpuContext& context, Activation activation, const Tensor& y,
                          const Tensor& dy, Tensor* dx) {
  VisitFloat(y.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::ActivationKernels<T>>(context);
    context.ParallelFor(y.numel(), /*item_cost=*/2, [&](int64_t begin, int64_t end) {
      kernels.backward(activation, y.data<T>() + begin, dy.data<T>() + begin, dx->data<T>() + begin,
                       end - begin);
    });
  });
}

}  // namespace scull::math
