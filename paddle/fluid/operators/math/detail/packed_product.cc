// A StridedProduct on our own GEMM, which packs each right factor on the way.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/blas.h"
#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/transpose.h"

namespace scull::math::detail {
namespace {

template <typename T>
Matrix<T> ResultAt(const StridedProduct& p, int64_t item) {
  return {p.c.At<T>(item, 0, 0), p.m, p.n, p.c.stride};
}

// alpha op(a) as rows: a's own where they serve, or else those of `buffer`.
template <typename T>
Matrix<const T> LeftFactor(const CpuContext& context, const StridedProduct& p, int64_t item,
                           Matrix<T> buffer) {
  constexpr int64_t kSize = sizeof(T);
  Matrix<const T> a = {p.a.At<const T>(item, 0, 0), p.m, p.k, p.a.stride};
  if (p.a.transposed) {
    Transpose(context, {kSize, p.k, p.m, a.stride * kSize, buffer.stride * kSize},
              reinterpret_cast<const std::byte*>(a.data),
              reinterpret_cast<std::byte*>(buffer.data));
    a = buffer;
  }
  if (p.alpha == 1) return a;
  const auto scale = [alpha = static_cast<T>(p.alpha)](T value) { return alpha * value; };
  context.ParallelFor(p.m, p.k, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) std::transform(a[i], a[i] + p.k, buffer[i], scale);
  });
  return buffer;
}

template <typename T>
void MultiplyItems(const CpuContext& context, const StridedProduct& p, int64_t begin, int64_t end,
                   bool threaded) {
  Scratch scratch(context);
  const Matrix<T> buffer = TakeMatrix<T>(scratch, p.a.transposed || p.alpha != 1 ? p.m : 0, p.k);
  const Shape stored = p.b.transposed ? Shape{p.n, p.k} : Shape{p.k, p.n};
  PackedWeight b(scratch.allocator());
  Matrix<const T> a;
  for (int64_t item = begin; item < end; ++item) {
    if (item == begin || p.a.batch_stride != 0) a = LeftFactor(context, p, item, buffer);
    if (item == begin || p.b.batch_stride != 0) {
      T* const source = const_cast<T*>(p.b.At<const T>(item, 0, 0));
      b.Pack(context, Tensor::Borrow(source, p.dtype, stored, Place::Cpu(), p.b.stride),
             {.transpose = p.b.transposed});
    }
    const Matrix<T> c = ResultAt<T>(p, item);
    Gemm<T>(context, {a, b.panels<T>(), c, p.beta != 0 ? c : Matrix<T>()}, threaded);
  }
}

template <typename T>
void MultiplyBatch(const CpuContext& context, const StridedProduct& p) {
  if (p.only_scales()) {
    for (int64_t row = 0; row < p.batch * p.m && p.beta == 0; ++row) {
      std::fill_n(ResultAt<T>(p, row / p.m)[row % p.m], p.n, T{0});
    }
    return;
  }
  // A thread that has whole products keeps what it packs in its own cache. So a product is only cut
  // up if it is large, and there are too few to share out evenly.
  const int64_t cost = GemmCost(p.m, p.n, p.k);
  const int64_t threads = context.threads();
  if (context.ThreadsFor(cost) > 1 && p.batch < 4 * threads && p.batch % threads != 0) {
    return MultiplyItems<T>(context, p, 0, p.batch, /*threaded=*/true);
  }
  context.ParallelFor(p.batch, cost, [&](int64_t begin, int64_t end) {
    MultiplyItems<T>(context, p, begin, end, /*threaded=*/false);
  });
}

}  // namespace

void MultiplyPacked(const CpuContext& context, const StridedProduct& product) {
  if (product.empty()) return;
  VisitFloat(product.dtype, [&]<typename T>() { MultiplyBatch<T>(context, product); });
}

}  // namespace scull::math::detail
