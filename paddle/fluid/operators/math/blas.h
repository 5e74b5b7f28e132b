// Public: dense linear algebra on row-major tensors.
//
// The arguments of a call share one type: float32 or float64, and on a GPU, but for Trsm, float16
// or bfloat16 with sums in float32. Matrices may have strided rows; vectors are contiguous. Any
// size may be 0, and an empty sum is 0. As in BLAS, a factor of 0 keeps what it multiplies from
// being read; otherwise NaN propagates. A sum of k terms is off by at most k epsilons of the sum of
// their magnitudes, and typically by about one.
//
// The CPU runs OpenBLAS, which is opened by the first call (kUnavailable if it is absent) and set
// to one thread for the whole process. Work is cut up by shape alone, so results do not depend on
// the context's thread count. OpenBLAS takes 32-bit sizes: a row stride or inner dimension of 2^31
// or more is kUnsupported there, and other sizes have no limit. A GPU multiplies with cuBLAS or
// rocBLAS, without TF32 or atomics, and with our own kernel where those are absent or a size is too
// large for them.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct GemmOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  double alpha = 1;
  double beta = 0;
};

// c = alpha op(a) op(b) + beta c, for one matrix or for each of a batch.
//
//   op(a)   [m, k] or [batch, m, k]
//   op(b)   [k, n] or [batch, k, n]; a factor of rank 2 serves the whole batch
//   c       [m, n] or [batch, m, n]; unless beta is 0, it must have that shape already
template <typename Context>
class GemmFunctor {
 public:
  explicit GemmFunctor(const GemmOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& a, const Tensor& b, Tensor* c) const;

 private:
  GemmOptions options_;
};

struct GemvOptions {
  bool transpose = false;
  double alpha = 1;
  double beta = 0;
};

// y = alpha op(a) x + beta y, with op(a) [m, k], x [k] and y [m].
template <typename Context>
class GemvFunctor {
 public:
  explicit GemvFunctor(const GemvOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& a, const Tensor& x, Tensor* y) const;

 private:
  GemvOptions options_;
};

struct MatMulOptions {
  bool transpose_x = false;
  bool transpose_y = false;
  double alpha = 1;
};

// out = alpha op(x) op(y), as numpy.matmul.
//
//   op(x)   [..., m, k] or [k]
//   op(y)   [..., k, n] or [k]
//   out     [..., m, n], where the leading dimensions broadcast
//
// A vector ignores its flag, and out lacks its m or n. If out's first dimension is x's, it takes
// x's LoD. On the CPU this and its gradient run our own GEMM, and do not open OpenBLAS.
template <typename Context>
class MatMulFunctor {
 public:
  explicit MatMulFunctor(const MatMulOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* out) const;

 private:
  MatMulOptions options_;
};

// dx and dy, shaped like x and y; either may be null. They are summed over the dimensions that were
// broadcast, and in the half types each term of that sum may be rounded.
template <typename Context>
class MatMulGradFunctor {
 public:
  explicit MatMulGradFunctor(const MatMulOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& y, const Tensor& dout,
                  Tensor* dx, Tensor* dy) const;

 private:
  MatMulOptions options_;
};

struct TrsmOptions {
  bool right = false;  // x op(a) = alpha b
  bool upper = false;  // which triangle of a is read
  bool transpose = false;
  bool unit_diagonal = false;  // the diagonal counts as 1 and is not read
  double alpha = 1;
};

// Solves op(a) x = alpha b for a triangular a, by substitution.
//
//   a      [..., n, n]
//   b, x   [..., n, r], or with `right` [..., r, n]; the leading dimensions are a's
//
// x may be b. The error grows with a's condition number; a zero on its diagonal gives Inf or NaN.
template <typename Context>
class TrsmFunctor {
 public:
  explicit TrsmFunctor(const TrsmOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& a, const Tensor& b, Tensor* x) const;

 private:
  TrsmOptions options_;
};

// y += alpha x, for any one shape. y may be x.
template <typename Context>
class AxpyFunctor {
 public:
  explicit AxpyFunctor(double alpha) : alpha_(alpha) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  double alpha_;
};

// x *= alpha.
template <typename Context>
class ScalFunctor {
 public:
  explicit ScalFunctor(double alpha) : alpha_(alpha) {}

  void operator()(const Context& context, Tensor* x) const;

 private:
  double alpha_;
};

// The sum of x[i] y[i] over any one shape, as a tensor of rank 0 on the device.
template <typename Context>
class DotFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* sum) const;
};

// The sum of |x[i]|, likewise. On the CPU its last bits may depend on x's alignment.
template <typename Context>
class AsumFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* sum) const;
};

}  // namespace scull::math
