#include "paddle/fluid/operators/math/unary.h"

#include <utility>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/detail/unary_math.h"
#include "paddle/fluid/operators/math/jit/unary_kernels.h"

namespace scull::math {
namespace {

// Checks the options, and gives the common powers their cheaper forms.
UnaryOptions Prepare(const UnaryOptions& options, DataType dtype) {
  SCULL_ENFORCE(options.op != UnaryOp::kClip || options.a <= options.b,
                "unary: the bounds of a clip must be in order, got {} and {}", options.a,
                options.b);
  SCULL_ENFORCE(options.op != UnaryOp::kHardSwish || (options.b >= 0 && options.c != 0),
                "unary: a hard swish needs b >= 0 and c != 0, got {} and {}", options.b, options.c);
  if (options.op != UnaryOp::kPow || !IsFloat(dtype)) return options;
  constexpr std::pair<double, UnaryOp> kPowers[] = {{2, UnaryOp::kSquare},
                                                    {3, UnaryOp::kCube},
                                                    {0.5, UnaryOp::kSqrt},
                                                    {-0.5, UnaryOp::kRsqrt},
                                                    {-1, UnaryOp::kReciprocal}};
  for (const auto& [exponent, op] : kPowers) {
    if (options.a == exponent) return {op};
  }
  return options;
}

template <UnaryOp kOp, typename T>
void PlainLoop(const detail::UnaryParameters<T>& parameters, const T* x, const T* dy, T* out,
               int64_t count) {
  if (dy == nullptr) {
    for (int64_t i = 0; i < count; ++i) out[i] = detail::ValueAt<kOp>(parameters, x[i]);
  } else if constexpr (std::is_floating_point_v<T>) {
    for (int64_t i = 0; i < count; ++i) out[i] = dy[i] * detail::SlopeAt<kOp>(parameters, x[i]);
  }
}

template <typename T, UnaryOp... kOps>
jit::UnaryKernel<T> FindPlainLoop(detail::UnaryOps<kOps...> /*ops*/, UnaryOp op) {
  jit::UnaryKernel<T> kernel = nullptr;
  ((kernel = op == kOps ? &PlainLoop<kOps, T> : kernel), ...);
  return kernel;
}

template <typename T>
jit::UnaryKernel<T> FindKernel(const CpuContext& context, UnaryOp op) {
  if constexpr (std::is_same_v<T, float>) {
    if (op == UnaryOp::kPow) return PlainLoop<UnaryOp::kPow, T>;
    return jit::Get<jit::UnaryKernels>(context).find(op);
  } else {
    return FindPlainLoop<T>(detail::UnaryOpsOf<T>(), op);
  }
}

}  // namespace

template <typename Context>
void UnaryFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "unary");
  if (options_.op <= UnaryOp::kCeil) {
    detail::NumberInput(check, "x", x);
  } else {
    check.Input("x", x).FloatOrHalf();
  }
  const UnaryOptions options = Prepare(options_, x.dtype());
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  detail::Map(context, options, x, nullptr, y);
}

template <typename Context>
void UnaryGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                           const Tensor& dy, Tensor* dx) const {
  ArgumentCheck check(context, "unary_grad");
  check.Input("x", x).FloatOrHalf();
  check.Input("dy", dy).Like(x);
  const UnaryOptions options = Prepare(options_, x.dtype());
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x, &dy}});
  detail::Map(context, options, x, &dy, dx);
}

SCULL_INSTANTIATE_FUNCTOR(UnaryFunctor);
SCULL_INSTANTIATE_FUNCTOR(UnaryGradFunctor);

void detail::Map(const CpuContext& context, const UnaryOptions& options, const Tensor& x,
                 const Tensor* dy, Tensor* out) {
  VisitNumber(x.dtype(), [&]<typename T>() {
    const jit::UnaryKernel<T> kernel = FindKernel<T>(context, options.op);
    const UnaryParameters<T> parameters(options);
    context.ParallelFor(x.numel(), /*item_cost=*/3, [&](int64_t begin, int64_t end) {
      kernel(parameters, x.data<T>() + begin, dy != nullptr ? dy->data<T>() + begin : nullptr,
             out->data<T>() + begin, end - begin);
    });
  });
}

}  // namespace scull::math
