#include "paddle/fluid/operators/math/blas.h"

#include <algorithm>
#include <type_traits>

#include "paddle/fluid/operators/math/detail/blas.h"
#include "paddle/fluid/operators/math/detail/broadcast_product.h"
#include "paddle/fluid/operators/math/detail/contexts.h"

namespace scull::math {
namespace {

using detail::BroadcastProduct;
using detail::MatrixStack;

ArgumentCheck::Rules Strided() { return {.strided = true}; }

// Checks an output that is also read: it must exist, and keeps its LoD.
void CheckUpdated(ArgumentCheck& check, const char* name, Tensor* tensor, DataType dtype,
                  const Shape& shape, ArgumentCheck::Rules rules = {}) {
  // On a copy, or the output would be found to overlap itself.
  ArgumentCheck(check).Input(name, tensor, rules).Type(dtype).Dims(shape);
  if (tensor != nullptr) rules.lod = tensor->lod();
  check.Output(name, tensor, dtype, shape, rules);
}

// Checks an output that is read unless beta is 0.
void CheckResult(ArgumentCheck& check, const char* name, Tensor* tensor, DataType dtype,
                 const Shape& shape, double beta) {
  if (beta != 0) return CheckUpdated(check, name, tensor, dtype, shape, Strided());
  check.Output(name, tensor, dtype, shape, Strided());
}

void CheckInnerSizes(const char* functor, const Tensor& left, int64_t columns, const Tensor& right,
                     int64_t rows) {
  SCULL_ENFORCE(columns == rows, "{}: cannot multiply {} by {}: the inner sizes are {} and {}",
                functor, left, right, columns, rows);
}

// The checked factors of a MatMul.
class MatMulFactors {
 public:
  MatMulFactors(ArgumentCheck& check, const char* functor, const MatMulOptions& options,
                const Tensor& x, const Tensor& y)
      : options_(options) {
    check.Input("x", x, Strided()).FloatOrHalf().MinRank(1);
    check.Input("y", y, Strided()).Type(x.dtype()).MinRank(1);
    const MatrixStack left = Left(x);
    const MatrixStack right = Right(y);
    CheckInnerSizes(functor, x, left.columns, y, right.rows);
    batch_ = x.rank() > y.rank() ? left.batch : right.batch;
    const Shape& shorter = x.rank() > y.rank() ? right.batch : left.batch;
    for (int axis = 0; axis < shorter.rank(); ++axis) {
      int64_t& size = batch_[batch_.rank() - shorter.rank() + axis];
      if (size == 1) size = shorter[axis];
      SCULL_ENFORCE(shorter[axis] == size || shorter[axis] == 1,
                    "{}: the leading dimensions of {} and {} do not broadcast", functor, x, y);
    }
    matrices_ = batch_.Append({left.rows, right.columns});
    shape_ = batch_;
    if (x.rank() > 1) shape_ = shape_.Append({left.rows});
    if (y.rank() > 1) shape_ = shape_.Append({right.columns});
  }

  const Shape& batch() const { return batch_; }
  const Shape& out_shape() const { return shape_; }

  // Each takes that argument or its gradient.
  MatrixStack Left(const Tensor& x) const { return {x, x.rank() > 1 && options_.transpose_x}; }
  MatrixStack Right(const Tensor& y) const { return {y, y.rank() == 1 || options_.transpose_y}; }
  MatrixStack Out(const Tensor& out) const { return {out, matrices_, false}; }
  // With a vector y, out's rows are columns of the product, which cannot have gaps between them.
  static bool OutMayBeStrided(const Tensor& y) { return y.rank() > 1; }

 private:
  MatMulOptions options_;
  Shape batch_;
  Shape matrices_;
  Shape shape_;
};

bool KeepsFirstDimension(const MatMulOptions& options, const Tensor& x, const Tensor& y,
                         const Shape& out) {
  return x.rank() >= std::max(y.rank(), options.transpose_x ? 3 : 2) && out[0] == x.dim(0);
}

// Models are full of MatMuls, so they run on our own GEMM and need no OpenBLAS.
template <typename Context>
void RunMatMul(const Context& context, const BroadcastProduct& product) {
  if constexpr (std::is_same_v<Context, CpuContext>) {
    product.ForEachPart([&](const detail::StridedProduct& part) { MultiplyPacked(context, part); });
  } else {
    product.Run(context);
  }
}

template <typename Context>
void SetToZero(const Context& context, Tensor* x) {
  detail::Multiply(
      context, {.dtype = x->dtype(), .m = x->rows(), .n = x->columns(), .c = detail::ResultOf(x)});
}

}  // namespace

template <typename Context>
void GemmFunctor<Context>::operator()(const Context& context, const Tensor& a, const Tensor& b,
                                      Tensor* c) const {
  ArgumentCheck check(context, "gemm");
  check.Input("a", a, Strided()).FloatOrHalf().MinRank(2).Must(a.rank() <= 3, "have rank 2 or 3");
  check.Input("b", b, Strided())
      .Type(a.dtype())
      .MinRank(2)
      .Must(b.rank() <= 3, "have rank 2 or 3")
      .Must(a.rank() == 2 || b.rank() == 2 || a.dim(0) == b.dim(0), "have a's batch size");
  const MatrixStack left(a, options_.transpose_a);
  const MatrixStack right(b, options_.transpose_b);
  CheckInnerSizes("gemm", a, left.columns, b, right.rows);
  const Shape& batch = a.rank() == 3 ? left.batch : right.batch;
  CheckResult(check, "c", c, a.dtype(), batch.Append({left.rows, right.columns}), options_.beta);
  BroadcastProduct(batch, left, right, {*c, false}, c, options_.alpha, options_.beta).Run(context);
}

template <typename Context>
void GemvFunctor<Context>::operator()(const Context& context, const Tensor& a, const Tensor& x,
                                      Tensor* y) const {
  ArgumentCheck check(context, "gemv");
  check.Input("a", a, Strided()).FloatOrHalf().Rank(2);
  // As rows: y' = x' op(a)'.
  const MatrixStack matrix(a, !options_.transpose);
  check.Input("x", x).Type(a.dtype()).Dims({matrix.rows});
  CheckResult(check, "y", y, a.dtype(), {matrix.columns}, options_.beta);
  BroadcastProduct({}, {x, false}, matrix, {*y, false}, y, options_.alpha, options_.beta)
      .Run(context);
}

template <typename Context>
void MatMulFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                        Tensor* out) const {
  ArgumentCheck check(context, "matmul");
  const MatMulFactors factors(check, "matmul", options_, x, y);
  const Shape& shape = factors.out_shape();
  check.Output("out", out, x.dtype(), shape,
               {.strided = MatMulFactors::OutMayBeStrided(y),
                .lod = KeepsFirstDimension(options_, x, y, shape) ? x.lod() : Lod()});
  RunMatMul(context, {factors.batch(), factors.Left(x), factors.Right(y), factors.Out(*out), out,
                      options_.alpha});
}

template <typename Context>
void MatMulGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& y, const Tensor& dout, Tensor* dx,
                                            Tensor* dy) const {
  ArgumentCheck check(context, "matmul_grad");
  const MatMulFactors factors(check, "matmul_grad", options_, x, y);
  check.Input("dout", dout, {.strided = MatMulFactors::OutMayBeStrided(y)})
      .Type(x.dtype())
      .Dims(factors.out_shape());
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), {.strided = true, .lod = x.lod()});
  check.OptionalOutput("dy", dy, y.dtype(), y.shape(), {.strided = true, .lod = y.lod()});
  if (dx != nullptr) {
    RunMatMul(context, {factors.batch(), factors.Out(dout), factors.Right(y).Transposed(),
                        factors.Left(*dx), dx, options_.alpha});
  }
  if (dy != nullptr) {
    RunMatMul(context, {factors.batch(), factors.Left(x).Transposed(), factors.Out(dout),
                        factors.Right(*dy), dy, options_.alpha});
  }
}

template <typename Context>
void TrsmFunctor<Context>::operator()(const Context& context, const Tensor& a, const Tensor& b,
                                      Tensor* x) const {
  ArgumentCheck check(context, "trsm");
  const auto matrix = check.Input("a", a, Strided()).Float().MinRank(2);
  matrix.Must(a.dim(a.rank() - 2) == a.columns(), "be square in its last two dimensions");
  Shape shape = a.shape();
  shape[a.rank() - (options_.right ? 2 : 1)] = -1;
  check.Input("b", b, Strided()).Type(a.dtype()).Dims(shape);
  check.Output("x", x, b.dtype(), b.shape(), {.strided = true, .lod = b.lod(), .in_place = {&b}});
  if (x->numel() == 0) return;
  if (options_.alpha == 0) return SetToZero(context, x);
  if (x->raw_data() != b.raw_data()) b.CopyTo(context, context.place(), x);
  detail::SolveTriangular(context, options_, a, x);
}

template <typename Context>
void AxpyFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "axpy");
  check.Input("x", x).FloatOrHalf();
  CheckUpdated(check, "y", y, x.dtype(), x.shape(), {.in_place = {&x}});
  if (alpha_ != 0) detail::Axpy(context, alpha_, x, y);
}

template <typename Context>
void ScalFunctor<Context>::operator()(const Context& context, Tensor* x) const {
  SCULL_ENFORCE(x != nullptr, "scal: x is a null pointer");
  ArgumentCheck(context, "scal").Input("x", x).FloatOrHalf();
  if (alpha_ == 0) return SetToZero(context, x);
  detail::Scal(context, alpha_, x);
}

template <typename Context>
void DotFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                     Tensor* sum) const {
  ArgumentCheck check(context, "dot");
  check.Input("x", x).FloatOrHalf();
  check.Input("y", y).Like(x);
  check.Output("sum", sum, x.dtype(), {});
  detail::DotOrAsum(context, x, &y, sum);
}

template <typename Context>
void AsumFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* sum) const {
  ArgumentCheck check(context, "asum");
  check.Input("x", x).FloatOrHalf();
  check.Output("sum", sum, x.dtype(), {});
  detail::DotOrAsum(context, x, nullptr, sum);
}

SCULL_INSTANTIATE_FUNCTOR(GemmFunctor);
SCULL_INSTANTIATE_FUNCTOR(GemvFunctor);
SCULL_INSTANTIATE_FUNCTOR(MatMulFunctor);
SCULL_INSTANTIATE_FUNCTOR(MatMulGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(TrsmFunctor);
SCULL_INSTANTIATE_FUNCTOR(AxpyFunctor);
SCULL_INSTANTIATE_FUNCTOR(ScalFunctor);
SCULL_INSTANTIATE_FUNCTOR(DotFunctor);
SCULL_INSTANTIATE_FUNCTOR(AsumFunctor);

}  // namespace scull::math
