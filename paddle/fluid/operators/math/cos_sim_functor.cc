#include "paddle/fluid/operators/math/cos_sim_functor.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/cos_sim_functor.h"
#include "paddle/fluid/operators/math/jit/cos_sim_kernels.h"

namespace scull::math {
namespace {

using detail::RowProducts;

int64_t RowSize(const Tensor& tensor) { return tensor.shape().Product(1, tensor.rank()); }

void CheckInputs(ArgumentCheck& check, const Tensor& x, const Tensor& y) {
  check.Input("x", x, detail::StepRules(x.rank())).FloatOrHalf().MinRank(1);
  check.Input("y", y, detail::StepRules(y.rank()))
      .Type(x.dtype())
      .MinRank(1)
      .Must(y.dim(0) == 1 || y.dim(0) == x.dim(0), "have one row, or as many as x")
      .Must(RowSize(y) == RowSize(x), "have rows of the size of x's");
}

double Norm(double squares) { return std::sqrt(std::max(squares, detail::kLeastSquaredNorm)); }

template <typename T>
RowProducts<double> Products(const jit::CosSimKernels<T>& kernels, const T* x, const T* y,
                             int64_t count) {
  RowProducts<double> sums = kernels.products(x, y, count);
  if (std::isfinite(sums.xx + sums.yy)) return sums;
  sums = {};
  for (int64_t i = 0; i < count; ++i) {
    const double a = x[i];
    const double b = y[i];
    sums = sums + RowProducts<double>{a * a, a * b, b * b};
  }
  return sums;
}

template <typename T>
void RunRow(const jit::CosSimKernels<T>& kernels, const detail::CosSimArrays<T>& a, int64_t row) {
  const T* const x = a.x[row];
  const T* const y = a.y[row];
  const int64_t count = a.x.columns;
  const RowProducts<double> sums = Products(kernels, x, y, count);
  const double x_norm = Norm(sums.xx);
  const double y_norm = Norm(sums.yy);
  const double z = sums.xy / (x_norm * y_norm);
  if (a.z != nullptr) a.z[row] = static_cast<T>(z);
  if (a.x_norm != nullptr) a.x_norm[row] = static_cast<T>(x_norm);
  if (a.y_norm != nullptr && row < a.y.rows) a.y_norm[row] = static_cast<T>(y_norm);
  if (a.dx.data != nullptr) {
    kernels.combine(a.dz[row] / x_norm, 1 / y_norm, y, z / x_norm, x, count, a.dx[row]);
  }
  if (a.dy.data != nullptr) {
    kernels.combine(a.dz[row] / y_norm, 1 / x_norm, x, z / y_norm, y, count, a.dy[row]);
  }
}

}  // namespace

template <typename Context>
void CosSimFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                        Tensor* z, Tensor* x_norm, Tensor* y_norm) const {
  ArgumentCheck check(context, "cos_sim");
  CheckInputs(check, x, y);
  check.Output("z", z, x.dtype(), {x.dim(0), 1}, {.lod = x.lod()});
  check.OptionalOutput("x_norm", x_norm, x.dtype(), {x.dim(0), 1});
  check.OptionalOutput("y_norm", y_norm, x.dtype(), {y.dim(0), 1});
  if (x.dim(0) > 0) {
    detail::CosSim(context, {.x = x, .y = y, .z = z, .x_norm = x_norm, .y_norm = y_norm});
  } else {  // a single row y still has its norm
    detail::CosSim(context, {.x = y, .y = y, .y_norm = y_norm});
  }
}

template <typename Context>
void CosSimGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& y, const Tensor& dz, Tensor* dx,
                                            Tensor* dy) const {
  ArgumentCheck check(context, "cos_sim_grad");
  CheckInputs(check, x, y);
  check.Input("dz", dz).Type(x.dtype()).Dims({x.dim(0), 1});
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), detail::StepRules(x.rank(), x.lod()));
  check.OptionalOutput("dy", dy, x.dtype(), y.shape(), detail::StepRules(y.rank(), y.lod()));
  if (dy == nullptr || y.dim(0) == x.dim(0)) {
    return detail::CosSim(context, {.x = x, .y = y, .dz = &dz, .dx = dx, .dy = dy});
  }
  Scratch scratch(context);
  Tensor terms(scratch.allocator());
  terms.Resize(context, x.dtype(), {x.dim(0), RowSize(x)});
  detail::CosSim(context, {.x = x, .y = y, .dz = &dz, .dx = dx, .dy = &terms});
  detail::SumAxis(context, {.count = x.dim(0), .inner = RowSize(x)}, terms, dy);
}

SCULL_INSTANTIATE_FUNCTOR(CosSimFunctor);
SCULL_INSTANTIATE_FUNCTOR(CosSimGradFunctor);

void detail::CosSim(const CpuContext& context, const CosSimCall& call) {
  VisitFloat(call.x.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::CosSimKernels<T>>(context);
    const CosSimArrays<T> arrays = call.Arrays<T>();
    const int64_t cost = 32 + (call.dz != nullptr ? 4 : 2) * arrays.x.columns;
    context.ParallelFor(arrays.x.rows, cost, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) RunRow(kernels, arrays, row);
    });
  });
}

}  // namespace scull::math
